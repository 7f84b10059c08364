#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <takt/time.hpp>

/// Integer arithmetic that stops at a ceiling, so that no table can overflow the analysis.
namespace takt::analysis {

/// 73 years. Three such times still add up inside 64 bits.
inline constexpr Duration unbounded{std::int64_t{1} << 61};

constexpr std::int64_t capped_product(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) return unbounded.count();
  return std::min(product, unbounded.count());
}

constexpr Duration capped_product(std::int64_t count, Duration each) {
  return Duration(capped_product(count, each.count()));
}

constexpr Duration capped_sum(Duration a, Duration b) {
  return std::min(std::min(a, unbounded) + std::min(b, unbounded), unbounded);
}

constexpr std::int64_t capped_lcm(std::int64_t a, std::int64_t b) {
  return capped_product(a / std::gcd(a, b), b);
}

constexpr Duration capped_lcm(Duration a, Duration b) {
  return Duration(capped_lcm(a.count(), b.count()));
}

constexpr Duration common_divisor(Duration a, Duration b) {
  return Duration(std::gcd(a.count(), b.count()));
}

/// In [0, period), also for a negative time.
constexpr Duration wrapped(Duration time, Duration period) {
  const Duration rest = time % period;
  return rest < Duration::zero() ? rest + period : rest;
}

/// The most releases that a half-open window can hold.
constexpr std::int64_t releases_in(Duration window, Duration period) {
  return (window + period - Duration(1)) / period;
}

constexpr double share(Duration part, Duration whole) {
  return static_cast<double>(part.count()) / static_cast<double>(whole.count());
}

}  // namespace takt::analysis
