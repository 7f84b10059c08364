#pragma once

#include <takt/fields.hpp>

#include "platform/e2e/crc.hpp"

/// A sample as the bytes that are protected: its fields in order, little-endian, without padding.
/// A list is a 32-bit count and the items in use.
namespace takt::e2e {

std::size_t max_payload_size(const PortType& type) noexcept;

/// Returns the end of what it wrote. `out` must have room for `max_payload_size`.
std::byte* pack(const PortType& type, const void* sample, std::byte* out) noexcept;

/// False, with `sample` partly written, unless `payload` is exactly one sample.
bool unpack(const PortType& type, Bytes payload, void* sample) noexcept;

}  // namespace takt::e2e
