#pragma once

#include <sys/types.h>

#include <memory>

#include "integration_tests/plant/outcome.hpp"
#include "platform/core/descriptor.hpp"
#include "platform/e2e/link_report.hpp"
#include "scheduler/model/table.hpp"

namespace takt::rig {

/// From the plant's process to its parent.
struct PlantNews {
  plant::Outcome outcome;
  decltype(e2e::LinkReport::accepted) commands_accepted{};
  decltype(e2e::LinkReport::faults) command_faults{};
};

/// The plant in real time, in a child process that knows the ECU only through DDS. It ends with
/// this object, or with this process.
class PlantProcess {
 public:
  /// Forks, so call it before the ECU's memory and threads exist. The child waits for `begin`.
  static Result<std::unique_ptr<PlantProcess>> start(const plant::Scenario& scenario,
                                                     const model::Table& table, int domain);
  ~PlantProcess();

  /// Lets the plant join DDS and run.
  void begin() const;

  /// Waits up to `patience` for news. False once the plant has ended.
  bool update(Duration patience);
  [[nodiscard]] const plant::Outcome& outcome() const { return news_.outcome; }
  /// The plant's E2E counts for the command topic.
  [[nodiscard]] e2e::LinkReport command_report() const;

 private:
  PlantProcess(pid_t id, Descriptor reports) : id_(id), reports_(std::move(reports)) {}

  pid_t id_;
  Descriptor reports_;
  PlantNews news_;
};

}  // namespace takt::rig
