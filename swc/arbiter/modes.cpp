#include "swc/arbiter/modes.hpp"

namespace takt::swc {

Mode Modes::update(Instant now, const Health& health, const Thresholds& thresholds) noexcept {
  if (health.sensing) last_sensing_ = now;
  if (health.planning) last_planning_ = now;
  const Duration blind = now - last_sensing_;

  if (mode_ == Mode::safe_stop) return mode_;
  if (!health.enabled) {
    mode_ = Mode::standby;
  } else if (mode_ == Mode::standby) {
    if (health.sensing && health.planning && health.on_path) mode_ = Mode::normal;
  } else if (health.silenced || !health.on_path || blind > thresholds.input_timeout ||
             now - last_planning_ > thresholds.plan_timeout) {
    mode_ = Mode::safe_stop;
  } else if (!health.planning || blind > thresholds.input_grace) {
    mode_ = Mode::degraded;
    last_trouble_ = now;
  } else if (now - last_trouble_ >= thresholds.recovery) {
    mode_ = Mode::normal;
  }
  return mode_;
}

}  // namespace takt::swc
