#include "swc/arbiter/tracker.hpp"

#include <algorithm>
#include <cmath>

#include "swc/messages/body.hpp"

namespace takt::swc {

void Tracker::update(Sample<VehicleState> state, Instant now, double elapsed_s,
                     const Command& command) noexcept {
  constexpr float moving_mps = 0.2F;
  const PlanStep demand{command.steering_rad, command.accel_mps2};
  if (state && state.time() != measured_at_) {
    const double interval_s = measured_at_ == never ? 0 : seconds(state.time() - measured_at_);
    // In standby a rig may hold its world still, so a repeated value proves nothing.
    frozen_ = command.mode != Mode::standby && state->pose.x_m == measured_.pose.x_m &&
              state->pose.y_m == measured_.pose.y_m && state->speed_mps == measured_.speed_mps &&
              (frozen_ || state->speed_mps > moving_mps || command.accel_mps2 > 0);
    measured_ = *state;
    measured_at_ = state.time();
    if (!frozen_) {
      estimate_offset(measured_, interval_s);
      car_ = CarModel(measured_, command.accel_mps2, static_cast<float>(offset_rad_));
      elapsed_s = seconds(now - state.captured());
    }
  }
  car_.step(demand, elapsed_s);
}

void Tracker::estimate_offset(const VehicleState& measured, double elapsed_s) noexcept {
  constexpr double memory_s = 3;
  constexpr double most_rad = 0.1;
  constexpr double observable_mps = 3;
  constexpr double longest_gap_s = 0.1;
  const auto offset_rad = static_cast<float>(offset_rad_);
  if (elapsed_s <= 0 || elapsed_s > longest_gap_s || measured.speed_mps < observable_mps) {
    shadow_ = CarModel(measured, 0, offset_rad);
    return;
  }
  shadow_.shadow(measured, offset_rad, elapsed_s);
  const double error_rad = body::wheelbase_m / measured.speed_mps *
                           (measured.yaw_rate_radps - shadow_.state().yaw_rate_radps);
  // In a bend, and under hard braking, the error may as well be the tyres'.
  const double doubt = 1 + std::pow(measured.speed_mps * measured.yaw_rate_radps / 0.5, 2) +
                       std::pow(measured.accel_mps2 / 2, 2);
  const double weight_s = elapsed_s / (doubt * doubt);
  // Evidence grows more slowly than it comes in, so the first, unsettled samples fade.
  offset_evidence_s_ = std::clamp(offset_evidence_s_ + weight_s / 3, 10 * weight_s, memory_s);
  offset_rad_ =
      std::clamp(offset_rad_ + error_rad * weight_s / offset_evidence_s_, -most_rad, most_rad);
}

}  // namespace takt::swc
