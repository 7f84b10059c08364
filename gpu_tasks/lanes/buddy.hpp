#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace takt::gpu {

/// Hands out offsets into memory that it never touches. A block is a power of two long, and is
/// aligned to its length. Calls take one walk through a binary tree, and do not allocate.
class Buddy {
 public:
  static constexpr std::size_t least_block = 256;

  explicit Buddy(std::size_t capacity_bytes);

  /// Splits the smallest free block that it can. So until one is released, it fails only if the
  /// blocks' sum would exceed the capacity.
  std::optional<std::size_t> allocate(std::size_t bytes) noexcept;
  void release(std::size_t offset) noexcept;

  [[nodiscard]] std::size_t used_bytes() const noexcept { return used_bytes_; }
  [[nodiscard]] std::size_t high_water_bytes() const noexcept { return high_water_bytes_; }

 private:
  void update(std::size_t node) noexcept;
  [[nodiscard]] int rank_of(std::size_t node) const noexcept;

  std::size_t leaves_;
  /// The rank of the largest free block under each node: 0 for none, 1 for a least block, 2 for
  /// twice that. Node 1 is the root, and node n has the children 2n and 2n + 1.
  std::vector<std::uint8_t> largest_;
  std::size_t used_bytes_ = 0;
  std::size_t high_water_bytes_ = 0;
};

}  // namespace takt::gpu
