#pragma once

#include <takt/component_type.hpp>

#include "scheduler/model/table.hpp"

namespace takt::runtime {

/// Writes the table's values into an instance of `code`.
Diagnostics set_parameters(const model::Component& component, const ComponentType& code,
                           void* instance);

}  // namespace takt::runtime
