#pragma once

#include <chrono>
#include <takt/time.hpp>

#include "swc/messages/vehicle.hpp"

namespace takt::swc {

/// What the arbiter finds in one cycle.
struct Health {
  bool enabled = false;
  bool sensing = false;   ///< State and path are fresh, and the emergency check is watching.
  bool planning = false;  ///< The controller's latest job gave a plan.
  bool on_path = true;
  bool silenced = false;  ///< The arbiter itself was away for so long that its fallback braked.
};

/// The rules by which the mode changes.
class Modes {
 public:
  struct Thresholds {
    Duration input_grace = std::chrono::milliseconds(50);
    Duration input_timeout = std::chrono::milliseconds(400);
    Duration plan_timeout = std::chrono::milliseconds(400);
    Duration recovery = std::chrono::milliseconds(100);
  };

  Mode update(Instant now, const Health& health, const Thresholds& thresholds) noexcept;

 private:
  Mode mode_ = Mode::standby;
  Instant last_sensing_;
  Instant last_planning_;
  Instant last_trouble_;
};

}  // namespace takt::swc
