#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace takt::e2e {

enum class Fault : std::uint8_t {
  corrupt,    ///< A wrong CRC or length.
  wrong_id,   ///< Intact, but from another sender.
  repeated,   ///< The counter of the last accepted frame.
  lost,       ///< Counter values that were skipped between two accepted frames.
  reordered,  ///< Older than the last accepted frame.
  jumped,     ///< Further ahead than `max_delta`.
  timeout,    ///< One for each silence.
};

/// By `Fault`, as reports spell them.
inline constexpr std::array<std::string_view, 7> fault_names = {
    "corrupt", "wrong_id", "repeated", "lost", "reordered", "jumped", "timeouts"};

/// What the receiver of one protected topic has counted.
struct LinkReport {
  std::string topic;
  std::uint64_t accepted = 0;
  std::array<std::uint64_t, fault_names.size()> faults{};

  std::uint64_t operator[](Fault fault) const { return faults[static_cast<std::size_t>(fault)]; }
};

}  // namespace takt::e2e
