#include "platform/e2e/crc.hpp"

#include <lzma.h>

namespace takt::e2e {

std::uint64_t crc64(std::initializer_list<Bytes> parts) noexcept {
  std::uint64_t crc = 0;
  for (const Bytes part : parts) {
    crc = lzma_crc64(reinterpret_cast<const std::uint8_t*>(part.data()), part.size(), crc);
  }
  return crc;
}

}  // namespace takt::e2e
