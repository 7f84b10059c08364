#pragma once

#include <takt/lane.hpp>
#include <takt/time.hpp>

namespace takt {

/// The executive's side of a task's lane. Both calls come from the task's thread.
class TaskLane : public Lane {
 public:
  struct Use {
    Duration time{};  ///< From each launch until its result was seen.
    bool failed = false;
  };

  /// Does the driver's set-up for the calling thread, which would otherwise delay its first job.
  virtual void attach_thread() noexcept = 0;
  /// What has happened since the last call.
  virtual Use take_use() noexcept = 0;

 protected:
  ~TaskLane() = default;
};

}  // namespace takt
