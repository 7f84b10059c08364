#include "swc/arbiter/follower.hpp"

#include <algorithm>
#include <cmath>

#include "swc/messages/body.hpp"
#include "swc/messages/odometry.hpp"
#include "swc/messages/path.hpp"

namespace takt::swc {

std::optional<float> pursue(const ReferencePath& path, const VehicleState& car) noexcept {
  constexpr double standing_mps = 0.2;
  constexpr double response_s = 0.1;  // Of the steering and the tyres.
  constexpr double look_ahead_m = 2;
  constexpr double look_ahead_s = 0.35;
  constexpr double yaw_damping_s = 0.1;  // Braking unloads the rear tyres, and the car oversteers.
  constexpr double lock_rad = 0.7;

  if (car.speed_mps < standing_mps) return std::nullopt;
  const Pose pose = dead_reckon(car, response_s);
  auto cursor = PathCursor::nearest(path, pose);
  if (!cursor) return std::nullopt;
  const Pose aim =
      relative_to(pose, cursor->advance(look_ahead_m + look_ahead_s * car.speed_mps).point().pose);
  // The centre of gravity leaves at an angle to the car's axis, which depends on the arc itself.
  const double ahead_m = std::abs(aim.x_m);
  const double curvature =
      2 * (aim.y_m + ahead_m * rear_slip_rad(car)) /
      std::max(ahead_m * (ahead_m + 2 * body::rear_axle_m) + aim.y_m * aim.y_m, 1.0);
  const double steering_rad = std::atan(body::wheelbase_m * curvature) +
                              yaw_damping_s * (car.speed_mps * curvature - car.yaw_rate_radps);
  return static_cast<float>(std::clamp(steering_rad, -lock_rad, lock_rad));
}

}  // namespace takt::swc
