#include "swc/control/estimator.hpp"

#include <algorithm>
#include <cmath>

#include "swc/messages/body.hpp"
#include "swc/messages/odometry.hpp"
#include "swc/messages/path.hpp"

namespace takt::swc {

void Estimator::update(const VehicleState& measured, double elapsed_s,
                       const Settings& settings) noexcept {
  constexpr double most_noise_m = 0.15;  // More is a jump of the position, and is believed.
  constexpr double observable_mps = 2;   // Slower, the yaw rate says too little about the wheels.
  constexpr double most_bias_rad = 0.1;
  const auto gain = [&](double time_constant_s) {
    return elapsed_s / (elapsed_s + time_constant_s);
  };

  const double expected_left_m = relative_to(measured.pose, dead_reckon(car_, elapsed_s)).y_m;
  car_ = measured;
  if (started_ && std::abs(expected_left_m) < most_noise_m) {
    car_.pose = offset_from(measured.pose, 0,
                            expected_left_m * (1 - gain(seconds(settings.position_time))));
  }

  felt_steering_rad_ +=
      (measured.steering_rad - felt_steering_rad_) * (started_ ? gain(tyre_lag_s(measured)) : 1);
  started_ = true;
  if (settings.bias_time == Duration::zero() || measured.speed_mps < observable_mps) return;
  const double turning_rad =
      std::atan(body::wheelbase_m * measured.yaw_rate_radps / measured.speed_mps);
  const double bias_rad =
      std::clamp(felt_steering_rad_ - turning_rad, -most_bias_rad, most_bias_rad);
  steering_bias_rad_ += (bias_rad - steering_bias_rad_) * gain(seconds(settings.bias_time));
}

}  // namespace takt::swc
