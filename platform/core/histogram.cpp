#include "platform/core/histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace takt {

// A bucket's index is a small floating-point number: a shift, and the value's leading bits.

void Histogram::add(Duration value) noexcept {
  const auto ns = static_cast<std::uint64_t>(std::max<std::int64_t>(value.count(), 0));
  const int shift = std::max(static_cast<int>(std::bit_width(ns)) - precision_bits - 1, 0);
  auto& bucket = buckets_[std::min<std::size_t>((shift << precision_bits) + (ns >> shift),
                                                buckets_.size() - 1)];
  bucket.store(bucket.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  count_.store(count() + 1, std::memory_order_relaxed);
  max_.store(std::max(max(), value), std::memory_order_relaxed);
}

Duration Histogram::percentile(double percent) const noexcept {
  const auto rank = static_cast<std::uint64_t>(std::ceil(percent * count() / 100));
  if (count() == 0) return {};
  std::uint64_t seen = 0;
  for (int index = 0; index + 1 < static_cast<int>(buckets_.size()); ++index) {
    seen += buckets_[index].load(std::memory_order_relaxed);
    if (seen < std::max<std::uint64_t>(rank, 1)) continue;
    const int shift = std::max((index >> precision_bits) - 1, 0);
    const std::int64_t leading = index - (shift << precision_bits);
    return std::min(max(), Duration(((leading + 1) << shift) - 1));
  }
  return max();
}

}  // namespace takt
