#include "gpu_tasks/corridor/cloud.hpp"

#include <algorithm>
#include <limits>

// Highway compiles this file once for each instruction set, and picks one at run time.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#define HWY_TARGET_INCLUDE "gpu_tasks/corridor/cloud.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace takt::corridor::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
constexpr Floats floats;
constexpr std::uint32_t lanes = hn::MaxLanes(floats);

/// `Box::contains` for a vector of points.
HWY_INLINE hn::Mask<Floats> contains(const Box& box, Vector x, Vector y) {
  const Vector dx = x - hn::Set(floats, box.centre.origin.x);
  const Vector dy = y - hn::Set(floats, box.centre.origin.y);
  const Vector cos = hn::Set(floats, box.centre.cos);
  const Vector sin = hn::Set(floats, box.centre.sin);
  return hn::And(hn::Abs(cos * dx + sin * dy) <= hn::Set(floats, box.half_length_m),
                 hn::Abs(cos * dy - sin * dx) <= hn::Set(floats, box.half_width_m));
}

/// Appends the chosen points at `count`, and returns the new count. It writes whole vectors.
HWY_INLINE std::uint32_t append(hn::Mask<Floats> chosen, Vector x, Vector y, float* xs, float* ys,
                                std::uint32_t count) {
  hn::StoreU(hn::Compress(x, chosen), floats, xs + count);
  hn::StoreU(hn::Compress(y, chosen), floats, ys + count);
  return count + hn::CountTrue(floats, chosen);
}

void sift_points(const Sift& job, Workspace& workspace) {
  std::uint32_t kept = 0;
  std::uint32_t i = 0;
  for (; i + lanes <= job.count; i += lanes) {
    Vector x;
    Vector y;
    Vector z;
    hn::LoadInterleaved3(floats, job.xyz + 3 * i, x, y, z);
    auto keep = hn::And(z >= hn::Set(floats, job.min_z_m), z <= hn::Set(floats, job.max_z_m));
    for (int mask = 0; mask < job.mask_count && !hn::AllFalse(floats, keep); ++mask) {
      keep = hn::AndNot(contains(job.masks[mask], x, y), keep);
    }
    kept = append(keep, x, y, workspace.x.data(), workspace.y.data(), kept);
  }
  for (; i < job.count; ++i) {
    const float* point = job.xyz + 3 * i;
    if (!job.keeps({point[0], point[1]}, point[2])) continue;
    workspace.x[kept] = point[0];
    workspace.y[kept++] = point[1];
  }
  std::fill_n(&workspace.x[kept], lanes, std::numeric_limits<float>::quiet_NaN());
  workspace.kept = kept;
}

void count_points(const Scan& job, Workspace& workspace) {
  const Bounds bounds = job.bounds;  // A copy can stay in registers.
  for (std::uint32_t i = 0; i < workspace.kept; i += lanes) {
    const Vector x = hn::LoadU(floats, &workspace.x[i]);
    const Vector y = hn::LoadU(floats, &workspace.y[i]);
    auto near = hn::FirstN(floats, 0);
    for (const Box& box : bounds.boxes) near = hn::Or(near, contains(box, x, y));
    if (hn::AllFalse(floats, near)) continue;
    std::array<float, lanes> xs;
    std::array<float, lanes> ys;
    const std::uint32_t count = append(near, x, y, xs.data(), ys.data(), 0);
    for (std::uint32_t k = 0; k < count; ++k) {
      const int bin = job.bin_of({xs[k], ys[k]});
      if (bin >= 0) ++workspace.counts[bin];
    }
  }
}

}  // namespace takt::corridor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace takt::corridor {

HWY_EXPORT(sift_points);
HWY_EXPORT(count_points);

namespace {

/// Around the stations from `first` to `last`, and laid along their chord to keep it narrow.
Box box_around(const Corridor& corridor, int first, int last) {
  Frame chord = corridor.stations[first];
  const Xy end = corridor.stations[last].origin;
  const float length_m = std::hypot(end.x - chord.origin.x, end.y - chord.origin.y);
  if (length_m > 0) {
    chord.cos = (end.x - chord.origin.x) / length_m;
    chord.sin = (end.y - chord.origin.y) / length_m;
  }
  Xy low{};
  Xy high{};
  for (int i = first; i <= last; ++i) {
    const Frame& station = corridor.stations[i];
    const Xy centre = chord.local(station.origin);
    const float cos = std::abs(chord.cos * station.cos + chord.sin * station.sin);
    const float sin = std::abs(chord.cos * station.sin - chord.sin * station.cos);
    const Xy reach{cos * corridor.step_m + sin * corridor.half_width_m,
                   sin * corridor.step_m + cos * corridor.half_width_m};
    low = {std::min(low.x, centre.x - reach.x), std::min(low.y, centre.y - reach.y)};
    high = {std::max(high.x, centre.x + reach.x), std::max(high.y, centre.y + reach.y)};
  }
  chord.origin = chord.global({(low.x + high.x) / 2, (low.y + high.y) / 2});
  return {chord, (high.x - low.x) / 2, (high.y - low.y) / 2};
}

}  // namespace

Bounds bounds_of(const Corridor& corridor) noexcept {
  Bounds bounds;
  const int parts = bounds.boxes.size();
  const int last = std::max(corridor.count - 1, 0);
  for (int i = 0; i < parts; ++i) {
    bounds.boxes[i] = box_around(corridor, last * i / parts, last * (i + 1) / parts);
  }
  return bounds;
}

void sift(const Sift& job, Workspace& workspace) noexcept {
  HWY_DYNAMIC_DISPATCH(sift_points)(job, workspace);
}

float scan(const Scan& job, Workspace& workspace) noexcept {
  HWY_DYNAMIC_DISPATCH(count_points)(job, workspace);
  int bin = 0;
  while (bin < job.bins && !job.obstacle_begins(workspace.counts.data(), bin)) ++bin;
  std::fill_n(workspace.counts.begin(), job.bins, 0);
  return bin < job.bins ? bin * bin_m : nothing_m;
}

}  // namespace takt::corridor
#endif
