#pragma once

#include <cstdint>

namespace takt::testing {

/// Counts calls to the allocator, from C and C++ alike, for as long as it lives.
class AllocationGuard {
 public:
  /// Says whether the calling thread is watched. It must not allocate.
  using Filter = bool (*)() noexcept;

  /// Watches the calling thread.
  AllocationGuard();
  explicit AllocationGuard(Filter watched);
  ~AllocationGuard();
  AllocationGuard(const AllocationGuard&) = delete;
  AllocationGuard& operator=(const AllocationGuard&) = delete;

  [[nodiscard]] std::uint64_t allocations() const;
};

}  // namespace takt::testing
