#pragma once

#include <optional>
#include <string>
#include <takt/fields.hpp>

#include "scheduler/model/table.hpp"

namespace takt::runtime {

/// How the table's type `name` differs from the code's, in words. The fields are compared if the
/// table declares them. Ranges are not: those of the code are enforced.
std::optional<std::string> type_difference(const model::Table& table, const std::string& name,
                                           const PortType& code);

}  // namespace takt::runtime
