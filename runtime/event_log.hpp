#pragma once

#include <map>
#include <utility>

#include "scheduler/executive/events.hpp"

namespace takt::runtime {

/// Turns the dispatcher's events into log lines, on a thread that may block. A fault that goes on
/// is logged ever more rarely.
class EventLog {
 public:
  explicit EventLog(executive::EventQueue& events) : events_(events) {}

  void drain();

 private:
  struct Throttle {
    Instant quiet_until;
    Duration pause{};
    std::uint64_t unlogged = 0;
  };

  executive::EventQueue& events_;
  std::map<std::pair<const executive::TaskSpec*, Fault::Kind>, Throttle> throttles_;
};

}  // namespace takt::runtime
