#pragma once

#include <cmath>

#include "swc/messages/body.hpp"
#include "swc/messages/path.hpp"
#include "swc/messages/vehicle.hpp"

namespace takt::swc {

/// The time constant with which the nominal car's yaw rate follows its steering.
inline double tyre_lag_s(const VehicleState& car) noexcept {
  return body::slip_rad_per_mps2 * std::abs(car.speed_mps);
}

/// How far the nominal car's rear tyres slip, towards the outside of the bend.
inline double rear_slip_rad(const VehicleState& car) noexcept {
  return tyre_lag_s(car) * car.yaw_rate_radps;
}

/// Where the car will be after a short time at its present speed and yaw rate.
inline Pose dead_reckon(const VehicleState& car, double time_s) noexcept {
  const double turn_rad = car.yaw_rate_radps * time_s;
  const double ahead_m = car.speed_mps * time_s;
  Pose pose =
      offset_from(car.pose, ahead_m,
                  ahead_m * (turn_rad / 2 - rear_slip_rad(car)) + body::rear_axle_m * turn_rad);
  pose.yaw_rad += turn_rad;
  return pose;
}

}  // namespace takt::swc
