#pragma once

#include <sys/types.h>

#include <memory>

#include "integration_tests/plant/outcome.hpp"
#include "platform/core/descriptor.hpp"

namespace takt::rig {

/// The plant in real time, in a child process that knows the ECU only through DDS. It ends with
/// this object, or with this process.
class PlantProcess {
 public:
  /// Forks, so call it before the ECU's memory and threads exist. The child waits for `begin`.
  static Result<std::unique_ptr<PlantProcess>> start(const plant::Scenario& scenario, int domain);
  ~PlantProcess();

  /// Lets the plant join DDS and run.
  void begin() const;

  /// Waits up to `patience` for news. False once the plant has ended.
  bool update(Duration patience);
  [[nodiscard]] const plant::Outcome& outcome() const { return outcome_; }

 private:
  PlantProcess(pid_t id, Descriptor reports) : id_(id), reports_(std::move(reports)) {}

  pid_t id_;
  Descriptor reports_;
  plant::Outcome outcome_;
};

}  // namespace takt::rig
