#pragma once

#include <takt/sample.hpp>

#include "swc/arbiter/car_model.hpp"
#include "swc/messages/vehicle.hpp"

namespace takt::swc {

/// Knows where the car is now: from the state sensor, or by the model while that is silent or
/// frozen.
class Tracker {
 public:
  /// `command` is what has driven the car for the `elapsed_s` since the last call.
  void update(Sample<VehicleState> state, Instant now, double elapsed_s,
              const Command& command) noexcept;

  [[nodiscard]] const CarModel& car() const noexcept { return car_; }
  [[nodiscard]] bool frozen() const noexcept { return frozen_; }

 private:
  void estimate_offset(const VehicleState& measured, double elapsed_s) noexcept;

  CarModel car_;
  VehicleState measured_;
  Instant measured_at_ = never;
  bool frozen_ = false;

  double offset_rad_ = 0;
  double offset_evidence_s_ = 0;
  CarModel shadow_;  ///< Turns as the car would if `offset_rad_` were right.
};

}  // namespace takt::swc
