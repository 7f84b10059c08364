#pragma once

#include <takt/component_type.hpp>
#include <vector>

namespace takt::swc {

/// Emergency, Control, Arbiter and Learner.
std::vector<ComponentType> reference_components();

}  // namespace takt::swc
