#pragma once

#include <takt/lane.hpp>
#include <takt/time.hpp>

namespace takt {

/// The executive's side of a task's lane. Calls come from the task's thread, except `busy`.
class TaskLane : public Lane {
 public:
  struct Use {
    Duration time{};  ///< From each launch to its end. Waiting for SMs counts.
    bool failed = false;
  };

  /// Does the driver's set-up for the calling thread, which would otherwise delay its first job.
  virtual void attach_thread() noexcept = 0;
  /// What has happened since the last call.
  virtual Use take_use() noexcept = 0;
  /// The task's thread is inside a launch, or waits for its result.
  [[nodiscard]] virtual bool busy() const noexcept = 0;
  /// For a test: the next launch is a call that the driver refuses.
  virtual void fail_next_launch() noexcept = 0;

 protected:
  ~TaskLane() = default;
};

/// Tells a profiler where the calling thread's jobs begin and end.
struct Tracer {
  void (*begin)(const char* name) noexcept = nullptr;
  void (*end)() noexcept = nullptr;
};

}  // namespace takt
