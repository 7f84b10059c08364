#pragma once

#include <optional>

#include "swc/messages/vehicle.hpp"

namespace takt::swc {

/// Pure pursuit: the steering angle that takes the centre of gravity on an arc to a point ahead on
/// the path. It has no state, so a fallback can use it. Nothing if the path is empty or the car
/// stands.
std::optional<float> pursue(const ReferencePath& path, const VehicleState& car) noexcept;

}  // namespace takt::swc
