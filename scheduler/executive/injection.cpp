#include "scheduler/executive/injection.hpp"

#include <algorithm>

namespace takt::executive {

Instant Injector::earliest_end(std::size_t task, Instant release,
                               Duration deadline) const noexcept {
  const Instant origin = origin_.load(std::memory_order_relaxed);
  Instant end = release;
  if (origin == never) return end;
  for (const Injection& injection : injections_) {
    const Instant from = origin + injection.at;
    const Instant to = injection.length ? from + *injection.length : never;
    if (injection.task != task || release < from || release >= to) continue;
    const Instant just_late = release + deadline + std::chrono::microseconds(1);
    end = std::max(end, injection.kind == Injection::Kind::hang ? to : just_late);
  }
  return end;
}

}  // namespace takt::executive
