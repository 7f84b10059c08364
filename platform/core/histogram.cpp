#include "platform/core/histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace takt {

// A bucket's index is a small floating-point number: a shift, and the value's leading bits.

void Histogram::add(Duration value) noexcept {
  const auto ns = static_cast<std::uint64_t>(std::max<std::int64_t>(value.count(), 0));
  const int shift = std::max(static_cast<int>(std::bit_width(ns)) - precision_bits - 1, 0);
  ++buckets_[std::min<std::size_t>((shift << precision_bits) + (ns >> shift), buckets_.size() - 1)];
  ++count_;
  max_ = std::max(max_, value);
}

Duration Histogram::percentile(double percent) const noexcept {
  const auto rank = static_cast<std::uint64_t>(std::ceil(percent * count_ / 100));
  std::uint64_t seen = 0;
  for (int index = 0; index + 1 < static_cast<int>(buckets_.size()); ++index) {
    seen += buckets_[index];
    if (seen < std::max<std::uint64_t>(rank, 1)) continue;
    const int shift = std::max((index >> precision_bits) - 1, 0);
    const std::int64_t leading = index - (shift << precision_bits);
    return std::min(max_, Duration(((leading + 1) << shift) - 1));
  }
  return max_;
}

}  // namespace takt
