#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "integration_tests/plant/outcome.hpp"
#include "runtime/report.hpp"

/// Runs an ECU against the plant.
namespace takt::rig {

/// Not 0, so that a test drive never commands whatever else listens on this host.
inline constexpr int default_domain = 77;

struct Options {
  Device device = Device::automatic;
  int domain = default_domain;
  bool synthetic = false;
  /// Called many times a second with the drive so far. False ends it.
  std::function<bool(const plant::Outcome&)> progress;
};

struct Drive {
  std::vector<std::string> failures;  ///< One sentence each.
  plant::Outcome outcome;
  runtime::Report ecu;
  std::uint64_t output_hash = 0;  ///< Of every sample that left the ECU, with its time.
  Duration wall_time{};           ///< Without set-up.

  [[nodiscard]] bool passed() const { return failures.empty(); }
};

/// In one thread, as fast as it can.
Result<Drive> drive_in_virtual_time(const plant::Scenario& scenario, const model::Table& table,
                                    const runtime::Registry& registry, const Options& options = {});

/// With the guardian, the executor and the plant in child processes, joined by DDS. It forks, so
/// the calling program must not have started threads or used the GPU.
Result<Drive> drive_in_real_time(const plant::Scenario& scenario, const model::Table& table,
                                 const runtime::Registry& registry, const Options& options = {});

/// Finds faults for tasks that the table lacks, before any drive starts.
Result<std::vector<executive::Injection>> injections_for(const plant::Scenario& scenario,
                                                         const model::Table& table);

}  // namespace takt::rig
