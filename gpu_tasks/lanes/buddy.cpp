#include "gpu_tasks/lanes/buddy.hpp"

#include <algorithm>
#include <bit>
#include <takt/error.hpp>

namespace takt::gpu {

Buddy::Buddy(std::size_t capacity_bytes)
    : leaves_(std::bit_ceil(capacity_bytes / least_block)), largest_(2 * leaves_) {
  std::fill_n(&largest_[leaves_], capacity_bytes / least_block, 1);
  for (std::size_t node = leaves_ - 1; node > 0; --node) update(node);
}

int Buddy::rank_of(std::size_t node) const noexcept {
  return std::countl_zero(node) - std::countl_zero(leaves_) + 1;
}

void Buddy::update(std::size_t node) noexcept {
  const int left = largest_[2 * node];
  const int right = largest_[2 * node + 1];
  const int whole = rank_of(node);
  largest_[node] = left == whole - 1 && right == whole - 1 ? whole : std::max(left, right);
}

std::optional<std::size_t> Buddy::allocate(std::size_t bytes) noexcept {
  const int rank =
      1 + static_cast<int>(std::bit_width((std::max<std::size_t>(bytes, 1) - 1) / least_block));
  if (largest_[1] < rank) return std::nullopt;
  std::size_t node = 1;
  while (rank_of(node) > rank) {
    const int left = largest_[2 * node];
    const int right = largest_[2 * node + 1];
    node = left >= rank && (right < rank || left <= right) ? 2 * node : 2 * node + 1;
  }
  largest_[node] = 0;
  for (std::size_t above = node / 2; above > 0; above /= 2) update(above);
  used_bytes_ += least_block << (rank - 1);
  high_water_bytes_ = std::max(high_water_bytes_, used_bytes_);
  return ((node << (rank - 1)) - leaves_) * least_block;
}

void Buddy::release(std::size_t offset) noexcept {
  // The nodes under a block in use still count as free, so the block is the first that does not.
  std::size_t node = leaves_ + offset / least_block;
  while (node > 0 && largest_[node] != 0) node /= 2;
  TAKT_ASSERT(node > 0);
  largest_[node] = rank_of(node);
  used_bytes_ -= least_block << (rank_of(node) - 1);
  for (node /= 2; node > 0; node /= 2) update(node);
}

}  // namespace takt::gpu
