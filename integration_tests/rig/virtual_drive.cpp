#include "integration_tests/rig/link.hpp"
#include "runtime/event_log.hpp"
#include "scheduler/executive/virtual_time.hpp"

namespace takt::rig {
namespace {

Result<Drive> drive_virtually(const plant::Scenario& scenario, runtime::Ecu& ecu,
                              const Harness& harness, executive::Injector& injector,
                              const Options& options) {
  executive::Dispatcher& dispatcher = ecu.dispatcher();
  plant::Plant plant(scenario);
  const auto created = VirtualLink::create(scenario, ecu.table(), plant);
  if (!created) return fail(created.error());
  VirtualLink& link = **created;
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
          link.send(*static_cast<const swc::Command*>(sample.data), sample.time);
        }
      });
    }
  };
  executive::VirtualTime time(dispatcher, injector, {.on_outputs = deliver});

  constexpr int steps_between_reports = 50;
  const auto start = WallClock::now();
  for (std::uint64_t step = 0; !plant.finished(); ++step) {
    time.run_before(plant.next_step());
    link.step(harness, &dispatcher, plant.next_step());
    log.drain();
    if (step % steps_between_reports == 0 && options.progress && !options.progress(plant.outcome()))
      break;
  }
  return judged({.outcome = plant.outcome(),
                 .ecu = report_on(ecu),
                 .output_hash = watcher.hash(),
                 .wall_time = WallClock::now() - start},
                scenario);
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
  return match_topics(**ecu).and_then([&](const Harness& harness) {
    return drive_virtually(scenario, **ecu, harness, injector, options);
  });
}

}  // namespace takt::rig
