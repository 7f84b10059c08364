#pragma once

#include <cstdint>
#include <optional>

#include "scheduler/model/table.hpp"

/// Modelled on the AUTOSAR watchdog manager.
namespace takt::supervision {

/// In order of severity. An entity is never `stopped`.
enum class Status : std::uint8_t { ok, failed, expired, stopped };

/// Follows the checkpoints of one job through an entity's graph, on the job's thread.
class FlowCheck {
 public:
  explicit FlowCheck(const model::Supervision& rules) : rules_(&rules) {}

  void reach(std::int64_t checkpoint) noexcept;
  /// Whether the job kept to the graph. The next checkpoint is then a first one again.
  bool finish() noexcept;

 private:
  const model::Supervision* rules_;
  std::optional<std::int64_t> last_;
  bool strayed_ = false;
};

/// The local status of one supervised entity. A violation is kept until it has been evaluated.
class Entity {
 public:
  explicit Entity(const model::Supervision& rules) : rules_(&rules) {}

  void job_ended(Duration response, bool kept_to_graph) noexcept;
  /// An end that does not come is a violation too.
  void job_still_runs(Duration since_release) noexcept;
  /// At the end of each reference cycle.
  void evaluate() noexcept;

  [[nodiscard]] Status status() const noexcept { return status_; }

 private:
  const model::Supervision* rules_;
  Status status_ = Status::ok;
  std::int64_t jobs_ = 0;
  std::int64_t failed_cycles_ = 0;
  bool fatal_ = false;  ///< A deadline or logical violation.
};

}  // namespace takt::supervision
