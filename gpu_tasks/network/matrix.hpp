#pragma once

namespace takt::network {

/// out[r][c] = sum over k of left(r, k) * right[k][c], added in the order of k on every device.
/// `right` and `out` are dense and row-major; the strides of `left` can transpose it.
struct Product {
  int rows;
  int depth;
  int columns;
  const float* left;
  int left_row_stride;
  int left_depth_stride;
  const float* right;
  float* out;
};

/// With the CPU's widest vectors.
void multiply(const Product& product) noexcept;

}  // namespace takt::network
