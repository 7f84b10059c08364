#include "integration_tests/rig/harness.hpp"
#include "integration_tests/rig/plant_process.hpp"
#include "runtime/live_ecu.hpp"

namespace takt::rig {

Result<Drive> drive_in_real_time(const plant::Scenario& scenario, const model::Table& table,
                                 const runtime::Registry& registry, const Options& options) {
  auto injections = injections_for(scenario, table);
  if (!injections) return fail(injections.error());
  const auto process = PlantProcess::start(scenario, table, options.domain);
  if (!process) return fail(process.error());
  PlantProcess& plant = **process;
  const auto assembled = runtime::LiveEcu::assemble(table, registry,
                                                    {.device = options.device,
                                                     .synthetic = options.synthetic,
                                                     .domain = options.domain,
                                                     .injections = std::move(*injections)});
  if (!assembled) return fail(assembled.error());
  runtime::LiveEcu& live = **assembled;
  const auto harness = match_topics(live.ecu());
  if (!harness) return fail(harness.error());

  OutputWatcher watcher(*harness, live.injector());
  const auto started =
      live.start([&](const auto& port, const RawSample& sample) { watcher.see(port, sample); });
  if (!started) return fail(started.error());
  // Only now, so that an ECU which cannot start never disturbs the topics of one that runs.
  plant.begin();

  while (plant.update(std::chrono::milliseconds(50))) {
    live.log_events();
    if (options.progress && !options.progress(plant.outcome())) break;
  }
  Drive drive{.outcome = plant.outcome(), .wall_time = live.now().time_since_epoch()};
  drive.ecu = live.stop();
  drive.output_hash = watcher.hash();
  return judged(std::move(drive), scenario);
}

}  // namespace takt::rig
