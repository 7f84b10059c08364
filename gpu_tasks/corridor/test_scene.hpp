#pragma once

#include <random>
#include <vector>

#include "gpu_tasks/corridor/cloud.hpp"

namespace takt::corridor {

/// A bend of 100 m radius between walls. A third of the points are on the walls, the rest on the
/// road, and a few on an obstacle 40 m ahead.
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
      if (i % 2048 == 1) {
        const Xy point = at(40.1F).global({0, share(random) - 0.5F});
        xyz.insert(xyz.end(), {point.x, point.y, 1});
        continue;
      }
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

}  // namespace takt::corridor
