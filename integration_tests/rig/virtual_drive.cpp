#include <cstring>

#include "integration_tests/rig/harness.hpp"
#include "runtime/event_log.hpp"
#include "scheduler/executive/virtual_time.hpp"

namespace takt::rig {
namespace {

/// Lets the plant write straight into the ECU's buffers.
class DirectSensors final : public plant::Sensors {
 public:
  DirectSensors(const Harness& harness, executive::Dispatcher& dispatcher)
      : harness_(harness), dispatcher_(dispatcher) {}

  void set_time(Instant now) { now_ = now; }

  void* loan(plant::Port port) override {
    const auto& readers = harness_.sensors.at(static_cast<int>(port));
    return readers.empty() ? nullptr : dispatcher_.inlet(readers.front()->channel).loan();
  }

  void send(plant::Port port) override {
    const void* sample = loan(port);
    for (const runtime::OutsideChannel* reader : harness_.sensors.at(static_cast<int>(port))) {
      executive::Inlet& inlet = dispatcher_.inlet(reader->channel);
      void* buffer = inlet.loan();
      if (buffer == nullptr) continue;
      if (buffer != sample) std::memcpy(buffer, sample, reader->type->size);
      inlet.send(now_);
    }
  }

 private:
  const Harness& harness_;
  executive::Dispatcher& dispatcher_;
  Instant now_;
};

Drive drive_virtually(const plant::Scenario& scenario, runtime::Ecu& ecu, const Harness& harness,
                      executive::Injector& injector, const Options& options) {
  executive::Dispatcher& dispatcher = ecu.dispatcher();
  plant::Plant plant(scenario);
  DirectSensors sensors(harness, dispatcher);
  OutputWatcher watcher(harness, injector);
  runtime::EventLog log(dispatcher.events());

  const auto deliver = [&] {
    for (const runtime::OutsideChannel& any : ecu.outside()) {
      if (any.direction != model::Direction::output) continue;
      dispatcher.outlet(any.channel).deliver([&](const RawSample& sample) {
        for (const runtime::OutsideChannel& port : ecu.outside()) {
          if (port.channel != any.channel || port.direction != any.direction) continue;
          watcher.see(port, sample);
          if (&port != harness.command) continue;
          plant.receive(*static_cast<const swc::Command*>(sample.data), sample.time);
        }
      });
    }
  };
  executive::VirtualTime time(dispatcher, injector, {.on_outputs = deliver});

  constexpr int steps_between_reports = 50;
  const auto start = WallClock::now();
  for (std::uint64_t step = 0; !plant.finished(); ++step) {
    time.run_before(plant.next_step());
    sensors.set_time(plant.next_step());
    plant.step(sensors);
    log.drain();
    if (step % steps_between_reports == 0 && options.progress && !options.progress(plant.outcome()))
      break;
  }
  return {.outcome = plant.outcome(),
          .ecu = report_on(ecu),
          .output_hash = watcher.hash(),
          .wall_time = WallClock::now() - start};
}

}  // namespace

Result<Drive> drive_in_virtual_time(const plant::Scenario& scenario, const model::Table& table,
                                    const runtime::Registry& registry, const Options& options) {
  auto injections = injections_for(scenario, table);
  if (!injections) return fail(injections.error());
  const auto ecu = runtime::Ecu::assemble(
      table, registry, {.device = options.device, .synthetic = options.synthetic});
  if (!ecu) return fail(ecu.error());
  executive::Injector injector(std::move(*injections));
  return match_topics(**ecu).map([&](const Harness& harness) {
    return judged(drive_virtually(scenario, **ecu, harness, injector, options), scenario);
  });
}

}  // namespace takt::rig
