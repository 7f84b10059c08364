#include "swc/arbiter/modes.hpp"

#include <utility>

namespace takt::swc {

Mode Modes::update(Instant now, const Findings& found, const Thresholds& thresholds) noexcept {
  if (found.sensing) last_sensing_ = now;
  if (found.planning) last_planning_ = now;
  if (std::exchange(resets_, found.health.resets) != found.health.resets) stopped_ = false;
  overridden_ = found.driver.enabled && (overridden_ || found.driver.driver_override);

  mode_ = next(now, found, thresholds);
  if (mode_ == Mode::safe_stop) stopped_ = true;
  return mode_;
}

Mode Modes::next(Instant now, const Findings& found, const Thresholds& thresholds) noexcept {
  if (overridden_ || found.driver.driver_override) return Mode::standby;
  if (stopped_) return mode_;
  if (!found.driver.enabled) return Mode::standby;

  const bool must_stop = !found.on_path || found.health.level == Health::Level::stop;
  if (mode_ == Mode::standby || mode_ == Mode::safe_stop) {
    // After a reset, too, the brakes are released only if the ECU can drive.
    return found.sensing && found.planning && !must_stop ? Mode::normal : mode_;
  }
  const Duration blind = now - last_sensing_;
  if (must_stop || found.silenced || blind > thresholds.input_timeout ||
      now - last_planning_ > thresholds.plan_timeout) {
    return Mode::safe_stop;
  }
  if (!found.planning || blind > thresholds.input_grace ||
      found.health.level == Health::Level::degraded) {
    last_trouble_ = now;
    return Mode::degraded;
  }
  return now - last_trouble_ >= thresholds.recovery ? Mode::normal : mode_;
}

}  // namespace takt::swc
