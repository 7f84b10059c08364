#pragma once

#include <array>
#include <optional>

#include "integration_tests/plant/plant.hpp"
#include "integration_tests/rig/rig.hpp"

/// What joins an ECU to the plant, in either kind of time.
namespace takt::rig {

/// By `plant::Port`.
inline constexpr std::array<const char*, 5> sensor_topics = {
    "vehicle/state", "vehicle/path", "vehicle/objects", "vehicle/cloud", "vehicle/enable"};
inline constexpr const char* command_topic = "vehicle/command";

/// The ECU's ports on the plant's topics. An ECU need not read every sensor.
struct Harness {
  std::array<std::vector<const runtime::OutsideChannel*>, sensor_topics.size()> sensors;
  const runtime::OutsideChannel* command = nullptr;
};

Result<Harness> match_topics(const runtime::Ecu& ecu);

/// Watches the samples that leave an ECU, on one thread.
class OutputWatcher {
 public:
  OutputWatcher(const Harness& harness, executive::Injector& injector)
      : command_(harness.command), injector_(injector) {}

  /// Hashes the sample, and starts the faults' clock when the ECU leaves `standby`.
  void see(const runtime::OutsideChannel& port, const RawSample& sample) noexcept;
  [[nodiscard]] std::uint64_t hash() const { return hash_; }

 private:
  const runtime::OutsideChannel* command_;
  executive::Injector& injector_;
  bool started_ = false;
  std::uint64_t hash_ = 0;
};

/// Fills in the failures.
Drive judged(Drive drive, const plant::Scenario& scenario);

}  // namespace takt::rig
