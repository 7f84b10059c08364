#include "platform/e2e/profiles.hpp"

#include <takt/error.hpp>

namespace takt::e2e {
namespace {

/// A number in the header. One of no size is not sent.
struct Slot {
  std::size_t offset = 0;
  std::size_t size = 0;
  bool big_endian = true;

  [[nodiscard]] std::size_t shift(std::size_t i) const {
    return 8 * (big_endian ? size - 1 - i : i);
  }

  void put(std::span<std::byte> header, std::uint64_t value) const {
    for (std::size_t i = 0; i < size; ++i) header[offset + i] = std::byte(value >> shift(i));
  }
  [[nodiscard]] std::uint64_t get(Bytes header) const {
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < size; ++i) {
      value |= std::to_integer<std::uint64_t>(header[offset + i]) << shift(i);
    }
    return value;
  }
  [[nodiscard]] bool contradicts(Bytes header, std::uint64_t value) const {
    return size > 0 && get(header) != value;
  }
};

struct Layout {
  Slot crc;
  Slot length;
  Slot counter;
  Slot id;
};

constexpr Layout layout_of(Profile profile) {
  if (profile == Profile::p5) return {.crc{0, 2, false}, .counter{2, 1}};
  if (profile == Profile::p4) return {.crc{8, 4}, .length{0, 2}, .counter{2, 2}, .id{4, 4}};
  return {.crc{0, 8}, .length{8, 4}, .counter{12, 4}, .id{16, 4}};
}

std::uint64_t crc_of(const Settings& settings, Bytes frame, std::size_t offset) {
  const Slot own = layout_of(settings.profile).crc;
  const Bytes before = frame.first(offset + own.offset);
  const Bytes after = frame.subspan(before.size() + own.size);
  if (settings.profile == Profile::p4) return Crc32P4::of({before, after});
  if (settings.profile == Profile::p7) return crc64({before, after});
  const std::array id{std::byte(settings.data_id), std::byte(settings.data_id >> 8)};
  return Crc16::of({before, after, id});
}

}  // namespace

std::size_t header_size(Profile profile) noexcept {
  const Layout layout = layout_of(profile);
  return layout.crc.size + layout.length.size + layout.counter.size + layout.id.size;
}

std::size_t max_frame_size(Profile profile) noexcept {
  return profile == Profile::p7 ? 0xFFFF'FFFE : 4096;
}

void protect(const Settings& settings, std::uint32_t counter, std::span<std::byte> frame,
             std::size_t offset) noexcept {
  TAKT_ASSERT(frame.size() >= offset + header_size(settings.profile));
  const Layout layout = layout_of(settings.profile);
  const std::span<std::byte> header = frame.subspan(offset);
  layout.length.put(header, frame.size());
  layout.counter.put(header, counter);
  layout.id.put(header, settings.data_id);
  layout.crc.put(header, crc_of(settings, frame, offset));
}

Checked check(const Settings& settings, Bytes frame, std::size_t offset) noexcept {
  if (frame.size() < offset + header_size(settings.profile)) return {};
  const Layout layout = layout_of(settings.profile);
  const Bytes header = frame.subspan(offset);
  if (layout.length.contradicts(header, frame.size()) ||
      layout.crc.contradicts(header, crc_of(settings, frame, offset))) {
    return {};
  }
  if (layout.id.contradicts(header, settings.data_id)) return {Checked::Status::wrong_id};
  return {Checked::Status::intact, static_cast<std::uint32_t>(layout.counter.get(header))};
}

}  // namespace takt::e2e
