#include <benchmark/benchmark.h>

#include <algorithm>
#include <memory>
#include <random>
#include <vector>

#include "gpu_tasks/corridor/cloud.hpp"
#include "gpu_tasks/lanes/test_lane.hpp"

namespace takt::corridor {
namespace {

/// A bend of 100 m radius between walls. A third of the points are on the walls, the rest on the
/// road.
struct Scene {
  explicit Scene(std::uint32_t count) {
    const auto at = [](float along_m) {
      const float yaw = along_m / 100;
      return Frame{{100 * std::sin(yaw), 100 - 100 * std::cos(yaw)}, std::cos(yaw), std::sin(yaw)};
    };
    scan = {.corridor = {.count = Corridor::max_stations, .step_m = 2, .half_width_m = 1},
            .from_m = 2,
            .bins = 240,
            .min_points = 3};
    for (int i = 0; i < Corridor::max_stations; ++i) scan.corridor.stations[i] = at(2.0F * i);
    scan.bounds = bounds_of(scan.corridor);

    std::mt19937 random(1);
    std::uniform_real_distribution<float> share(0, 1);
    for (std::uint32_t i = 0; i < count; ++i) {
      const bool wall = i % 3 == 0;
      const float left_m = (i % 2 == 0 ? 5 : -5) * (wall ? 1 : share(random));
      const Xy point = at(100 * share(random)).global({0, left_m});
      xyz.insert(xyz.end(), {point.x, point.y, wall ? 0.6F : 0});
    }
    sift = {.xyz = xyz.data(), .count = count, .min_z_m = 0.3F, .max_z_m = 2.2F};
  }

  std::vector<float> xyz;
  Sift sift;
  Scan scan;
};

/// The peer: every point against every station.
void cloud_brute_force(benchmark::State& state) {
  const Scene scene(state.range(0));
  const Corridor& line = scene.scan.corridor;
  while (state.KeepRunning()) {
    int inside = 0;
    for (std::size_t i = 0; i < scene.xyz.size(); i += 3) {
      const Xy point{scene.xyz[i], scene.xyz[i + 1]};
      inside += scene.sift.keeps(point, scene.xyz[i + 2]) &&
                std::ranges::any_of(line.stations, [&](const Frame& station) {
                  return Box{station, line.step_m / 2, line.half_width_m}.contains(point);
                });
    }
    benchmark::DoNotOptimize(inside);
  }
}
BENCHMARK(cloud_brute_force)->Arg(16384)->Arg(max_points);

void cloud_cpu(benchmark::State& state) {
  const Scene scene(state.range(0));
  const auto workspace = std::make_unique<Workspace>();
  sift(scene.sift, *workspace);
  while (state.KeepRunning()) {
    if (state.range(1) != 0) sift(scene.sift, *workspace);
    benchmark::DoNotOptimize(scan(scene.scan, *workspace));
  }
}
BENCHMARK(cloud_cpu)->ArgNames({"points", "new"})->ArgsProduct({{16384, max_points}, {0, 1}});

#if TAKT_WITH_CUDA
/// From the launch until the lane, which sleeps between polls, sees the result.
void cloud_gpu(benchmark::State& state) {
  const testing::TestLane gpu;
  if (gpu.lane() == nullptr) return state.SkipWithError(gpu.why_not().c_str());
  Lane& lane = *gpu.lane();
  const Scene scene(state.range(0));
  float* xyz = *lane.pinned<float>(scene.xyz.size());
  std::ranges::copy(scene.xyz, xyz);
  Sift* sift_job = new (*lane.pinned<Sift>()) Sift(scene.sift);
  sift_job->xyz = xyz;
  const Scan* scan_job = new (*lane.pinned<Scan>()) Scan(scene.scan);
  float* nearest_m = *lane.pinned<float>();
  Workspace* workspace = lane.device<Workspace>()->address;
  const auto graph = [&](bool sifting) {
    return *lane.capture([&](Stream stream) {
      if (sifting) enqueue_sift(stream, sift_job, workspace);
      enqueue_scan(stream, scan_job, workspace, nearest_m);
    });
  };
  TAKT_ASSERT(graph(true)->replay());
  Graph* measured = graph(state.range(1) != 0);
  while (state.KeepRunning()) TAKT_ASSERT(measured->replay());
}
BENCHMARK(cloud_gpu)
    ->ArgNames({"points", "new"})
    ->ArgsProduct({{16384, max_points}, {0, 1}})
    ->UseRealTime();
#endif

}  // namespace
}  // namespace takt::corridor
