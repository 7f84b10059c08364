#include <algorithm>

#include "integration_tests/rig/harness.hpp"
#include "integration_tests/rig/plant_process.hpp"
#include "runtime/guarded_ecu.hpp"

namespace takt::rig {
namespace {

/// Does what is due, and returns how long the rig may then wait.
Duration intervene(Interventions& interventions, runtime::GuardedEcu& ecu) {
  constexpr Duration attention = std::chrono::milliseconds(10);
  const std::optional<Duration> time = ecu.test_time();
  if (!time) return attention;
  while (const auto intervention = interventions.take(*time)) ecu.intervene(*intervention);
  return std::min(attention, interventions.next().value_or(*time + attention) - *time);
}

}  // namespace

Result<Drive> drive_in_real_time(const plant::Scenario& scenario, const model::Table& table,
                                 const runtime::Registry& registry, const Options& options) {
  auto injections = injections_for(scenario, table);
  if (!injections) return fail(injections.error());
  const auto outline = runtime::outline_of(table, registry, options.synthetic);
  if (!outline) return fail(outline.error());
  const auto harness = match_topics(*outline);
  if (!harness) return fail(harness.error());
  const auto process = PlantProcess::start(scenario, table, options.domain);
  if (!process) return fail(process.error());
  PlantProcess& plant = **process;

  const auto starts_clock = [&](std::size_t port, const void* sample) {
    return harness->starts_scenario(port, sample);
  };
  const auto started =
      runtime::GuardedEcu::start(table, registry, *outline,
                                 {.executor = {.device = options.device,
                                               .synthetic = options.synthetic,
                                               .domain = options.domain},
                                  .test = runtime::TestMode{std::move(*injections), starts_clock}});
  if (!started) return fail(started.error());
  runtime::GuardedEcu& ecu = **started;
  // Only now, so that an ECU which cannot start never disturbs the topics of one that runs.
  plant.begin();

  Interventions interventions(scenario);
  while (plant.update(intervene(interventions, ecu))) {
    ecu.update(Duration::zero());  // If the ECU has failed for good, the plant still has to stop.
    if (options.progress && !options.progress(plant.outcome())) break;
  }
  Drive drive{.outcome = plant.outcome(), .wall_time = ecu.uptime()};
  drive.ecu = ecu.stop();
  drive.output_hash = ecu.output_hash();
  return judged(std::move(drive), scenario, plant.command_report());
}

}  // namespace takt::rig
