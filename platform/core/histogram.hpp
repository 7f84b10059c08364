#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <takt/time.hpp>

namespace takt {

/// Counts durations in fixed memory. A percentile errs upwards, by at most 1.6%. One thread
/// adds, and any may read; all accesses are relaxed, so a reader may miss the newest value.
class Histogram {
 public:
  void add(Duration value) noexcept;

  [[nodiscard]] std::uint64_t count() const noexcept {
    return count_.load(std::memory_order_relaxed);
  }
  [[nodiscard]] Duration max() const noexcept { return max_.load(std::memory_order_relaxed); }
  /// The least value that `percent` of the samples do not exceed. Zero without samples.
  [[nodiscard]] Duration percentile(double percent) const noexcept;

 private:
  static constexpr int precision_bits = 6;
  static constexpr int range_bits = 40;  ///< 18 minutes. Longer values share the last bucket.

  std::array<std::atomic<std::uint64_t>, (range_bits - precision_bits + 1) << precision_bits>
      buckets_{};
  std::atomic<std::uint64_t> count_{0};
  std::atomic<Duration> max_{};
};

}  // namespace takt
