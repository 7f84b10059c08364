#include "gpu_tasks/network/matrix.hpp"

// Highway compiles this file once for each instruction set, and picks one at run time.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#define HWY_TARGET_INCLUDE "gpu_tasks/network/matrix.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace takt::network::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// `Rows` sums of one vector each, which stay in registers.
template <int Rows, class Floats>
HWY_INLINE void multiply_block(const Product& p, Floats floats, int row, int column) {
  hn::Vec<Floats> sums[Rows];
  HWY_UNROLL(8)
  for (int r = 0; r < Rows; ++r) sums[r] = hn::Zero(floats);
  for (int k = 0; k < p.depth; ++k) {
    const auto right = hn::LoadU(floats, p.right + k * p.columns + column);
    const float* left = p.left + row * p.left_row_stride + k * p.left_depth_stride;
    HWY_UNROLL(8)
    for (int r = 0; r < Rows; ++r) {
      sums[r] = hn::MulAdd(hn::Set(floats, left[r * p.left_row_stride]), right, sums[r]);
    }
  }
  HWY_UNROLL(8)
  for (int r = 0; r < Rows; ++r)
    hn::StoreU(sums[r], floats, p.out + (row + r) * p.columns + column);
}

/// Does whole vectors from `column` on, and returns the first column that is left.
template <class Floats>
HWY_INLINE int multiply_columns(const Product& p, Floats floats, int column) {
  constexpr int rows = 8;  // Enough sums in flight to hide the latency of a multiply-add.
  const int lanes = static_cast<int>(hn::Lanes(floats));
  for (; column + lanes <= p.columns; column += lanes) {
    int row = 0;
    for (; row + rows <= p.rows; row += rows) multiply_block<rows>(p, floats, row, column);
    for (; row < p.rows; ++row) multiply_block<1>(p, floats, row, column);
  }
  return column;
}

void multiply_vectors(Product product) {
  int column = multiply_columns(product, hn::ScalableTag<float>(), 0);
  column = multiply_columns(product, hn::CappedTag<float, 4>(), column);
  multiply_columns(product, hn::CappedTag<float, 1>(), column);
}

}  // namespace takt::network::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace takt::network {

HWY_EXPORT(multiply_vectors);

void multiply(const Product& product) noexcept { HWY_DYNAMIC_DISPATCH(multiply_vectors)(product); }

}  // namespace takt::network
#endif
