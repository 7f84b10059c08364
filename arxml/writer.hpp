#pragma once

#include <string>

#include "scheduler/model/table.hpp"

namespace takt::arxml {

/// One AUTOSAR 4.4 document that `read` turns back into this table, which must be a valid draft.
std::string write(const model::Table& table);

/// What `write` calls the event that starts a runnable.
std::string event_name(const model::Reference& runnable);

}  // namespace takt::arxml
