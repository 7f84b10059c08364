#pragma once

#include <chrono>
#include <takt/time.hpp>

#include "swc/messages/vehicle.hpp"

namespace takt::swc {

/// What the controller believes about the car beyond the latest sample.
class Estimator {
 public:
  struct Settings {
    Duration position_time = std::chrono::milliseconds(50);  ///< Zero: no smoothing.
    Duration bias_time = std::chrono::milliseconds(500);     ///< Zero: no estimate.
  };

  /// Takes the state as measured `elapsed_s` after the last one.
  void update(const VehicleState& measured, double elapsed_s, const Settings& settings) noexcept;

  /// With its sideways position smoothed by odometry, so that noise does not shake the steering.
  [[nodiscard]] const VehicleState& car() const noexcept { return car_; }
  /// The steering angle that does not turn the car: understeer, and any offset of the wheels.
  [[nodiscard]] double steering_bias_rad() const noexcept { return steering_bias_rad_; }

 private:
  bool started_ = false;
  VehicleState car_;
  double felt_steering_rad_ = 0;  ///< The measured angle after the tyres' lag.
  double steering_bias_rad_ = 0;
};

}  // namespace takt::swc
