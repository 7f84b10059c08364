#pragma once

#include <takt/time.hpp>

#include "integration_tests/plant/road.hpp"
#include "integration_tests/plant/scenario.hpp"
#include "swc/messages/perception.hpp"

namespace takt::plant {

inline constexpr float target_length_m = 4.5F;
inline constexpr float target_width_m = 1.8F;
inline constexpr float target_height_m = 1.4F;

/// The targets around the ego at one moment.
struct Traffic {
  /// Those in the sensors' range, measured along the road: a crossing is a bridge.
  swc::Objects nearby;
  bool collision = false;
  double gap_m = -1;  ///< To the nearest target ahead in the ego's way; negative without one.
};

/// Updates `traffic` to a time on the scenario's clock.
void place_targets(const Scenario& scenario, const Road& road, Duration time, const swc::Pose& ego,
                   const RoadPosition& ego_position, Traffic& traffic) noexcept;

}  // namespace takt::plant
