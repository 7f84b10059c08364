#include "swc/emergency/sweep.hpp"

#include <algorithm>
#include <cmath>

#include "swc/messages/body.hpp"
#include "swc/messages/path.hpp"

namespace takt::swc::emergency {
namespace {

using corridor::Corridor;
using corridor::Frame;

/// A car that is farther from the path, or more askew, is taken not to follow it.
constexpr double max_offset_m = 4;
constexpr double max_skew_rad = 0.6;
/// How long the controller takes to bring the car back onto the path.
constexpr float join_s = 1.5F;
constexpr float min_join_m = 8;
/// Below this speed the steering angle tells the arc better than the yaw rate.
constexpr float yaw_rate_speed_mps = 5;

Frame frame_at(corridor::Xy origin, float yaw_rad) {
  return {origin, std::cos(yaw_rad), std::sin(yaw_rad)};
}

void follow_arc(const VehicleState& car, Corridor& line) {
  const float curvature = car.speed_mps > yaw_rate_speed_mps
                              ? car.yaw_rate_radps / car.speed_mps
                              : std::tan(car.steering_rad) / static_cast<float>(body::wheelbase_m);
  const float turn_rad = curvature * line.step_m;
  const float chord_m = line.step_m * (1 - turn_rad * turn_rad / 24);
  const corridor::Xy chord{chord_m * std::cos(turn_rad / 2), chord_m * std::sin(turn_rad / 2)};
  line.count = 1;
  for (; line.count < Corridor::max_stations; ++line.count) {
    const float yaw_rad = line.count * turn_rad;
    if (std::abs(yaw_rad) > Corridor::max_turn_rad) break;
    line.stations[line.count] = frame_at(line.stations[line.count - 1].global(chord), yaw_rad);
  }
}

/// `error` is the car as seen from the cursor. It fades along a cubic.
void follow_path(const VehicleState& car, PathCursor cursor, const Pose& error, Corridor& line) {
  const float join_m = std::max(min_join_m, join_s * car.speed_mps);
  const auto offset_m = static_cast<float>(error.y_m);
  const auto skew_rad = static_cast<float>(error.yaw_rad);
  const Frame turned = frame_at({}, static_cast<float>(wrap_angle(car.pose.yaw_rad)));
  line.count = 1;
  for (; line.count < Corridor::max_stations; ++line.count) {
    const Pose pose = cursor.advance(line.step_m).point().pose;
    const auto yaw_rad = static_cast<float>(wrap_angle(pose.yaw_rad - car.pose.yaw_rad));
    if (std::abs(yaw_rad) > Corridor::max_turn_rad) break;
    const Frame on_path = frame_at(turned.local({static_cast<float>(pose.x_m - car.pose.x_m),
                                                 static_cast<float>(pose.y_m - car.pose.y_m)}),
                                   yaw_rad);
    const float u = line.count * line.step_m / join_m;
    if (u >= 1) {
      line.stations[line.count] = on_path;
      continue;
    }
    const float left_m = (1 - u) * (1 - u) * (offset_m * (1 + 2 * u) + skew_rad * join_m * u);
    const float slope = (1 - u) * (skew_rad * (1 - 3 * u) - 6 * u * offset_m / join_m);
    line.stations[line.count] = frame_at(on_path.global({0, left_m}), yaw_rad + slope);
  }
}

}  // namespace

Frame frame_of(const Pose& origin, const Pose& pose) noexcept {
  const Pose seen = relative_to(origin, pose);
  return frame_at({static_cast<float>(seen.x_m), static_cast<float>(seen.y_m)},
                  static_cast<float>(seen.yaw_rad));
}

Corridor sweep(const VehicleState& car, const ReferencePath* path, float length_m,
               float half_width_m) noexcept {
  Corridor line{.step_m = length_m / (Corridor::max_stations - 1), .half_width_m = half_width_m};
  if (const auto cursor = path != nullptr ? PathCursor::nearest(*path, car.pose) : std::nullopt) {
    const Pose error = relative_to(cursor->point().pose, car.pose);
    if (std::abs(error.y_m) < max_offset_m && std::abs(error.yaw_rad) < max_skew_rad) {
      follow_path(car, *cursor, error, line);
      return line;
    }
  }
  follow_arc(car, line);
  return line;
}

}  // namespace takt::swc::emergency
