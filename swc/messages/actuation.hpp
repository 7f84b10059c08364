#pragma once

#include <takt/safety.hpp>

#include "swc/messages/vehicle.hpp"

namespace takt::swc {

/// A command for the guardian. The contingency is empty in `standby`, and only then.
using Actuation = Guarded<Command, 64>;

}  // namespace takt::swc
