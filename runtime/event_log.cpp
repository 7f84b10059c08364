#include "runtime/event_log.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "platform/core/log.hpp"

namespace takt::runtime {
namespace {

std::string describe_event(const executive::Event& event) {
  const auto& [kind, channel, field] = event.failure;
  switch (kind) {
    case Fault::Kind::host_stall:
      return fmt::format("the host stood still for {:.1f} ms", 1e3 * seconds(event.stall));
    case Fault::Kind::deadline_miss:
      return event.task->name + " missed its deadline";
    case Fault::Kind::skipped_release:
      return event.task->name + " skipped a release, because an earlier job still ran";
    case Fault::Kind::no_input:
    case Fault::Kind::stale_input:
      return fmt::format("{} has no fresh sample of {}", event.task->name, channel->spec().name);
    case Fault::Kind::gpu_error:
      return event.task->name + " has lost the GPU";
    case Fault::Kind::rejected_output:
      return fmt::format("{} was rejected: {} is NaN or out of range", channel->spec().name,
                         field->name);
  }
  return {};
}

}  // namespace

void EventLog::drain() {
  using namespace std::chrono_literals;
  for (; const executive::Event* event = events_.front(); events_.pop()) {
    Throttle& throttle = throttles_[{event->task, event->failure.kind}];
    if (event->time < throttle.quiet_until) {
      ++throttle.unlogged;
      continue;
    }
    const std::string repeats =
        throttle.unlogged > 0 ? fmt::format(" (and {} times since last logged)", throttle.unlogged)
                              : "";
    log::warning(fmt::format("at {:.3f} s, {}{}", seconds(event->time.time_since_epoch()),
                             describe_event(*event), repeats));
    const Duration pause = std::clamp<Duration>(2 * throttle.pause, 1s, 60s);
    throttle = {.quiet_until = event->time + pause, .pause = pause};
  }
}

}  // namespace takt::runtime
