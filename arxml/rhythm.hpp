#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <takt/time.hpp>

namespace takt::arxml {

/// The longest period, and the first release, that meet every periodic release that was added.
struct Rhythm {
  void add(Duration other_period, Duration other_offset) {
    const Duration apart = other_offset - offset.value_or(other_offset);
    period = Duration(std::gcd(std::gcd(period.count(), other_period.count()), apart.count()));
    offset = std::min(offset.value_or(other_offset), other_offset);
  }

  Duration period{};
  std::optional<Duration> offset;
};

}  // namespace takt::arxml
