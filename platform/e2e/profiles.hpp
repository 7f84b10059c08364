#pragma once

#include <cstdint>
#include <span>

#include "platform/e2e/crc.hpp"
#include "platform/e2e/settings.hpp"

/// The header of each profile, for one frame at a time. It stands `offset` bytes into the frame.
namespace takt::e2e {

std::size_t header_size(Profile profile) noexcept;
std::size_t max_frame_size(Profile profile) noexcept;

/// Fills in the header, for which the frame must have room. Only the counter's low bits are sent.
void protect(const Settings& settings, std::uint32_t counter, std::span<std::byte> frame,
             std::size_t offset = 0) noexcept;

struct Checked {
  /// Profile 5 mixes the id into its CRC without sending it, so there a wrong id is `corrupt`.
  enum class Status : std::uint8_t { intact, corrupt, wrong_id };

  Status status = Status::corrupt;
  std::uint32_t counter = 0;
};

/// Takes any bytes.
Checked check(const Settings& settings, Bytes frame, std::size_t offset = 0) noexcept;

}  // namespace takt::e2e
