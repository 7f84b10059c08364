#pragma once

#include "scheduler/analysis/workload.hpp"

namespace takt::analysis {

/// The best cores, priorities, offsets and deadlines found for the tasks of `table` in a fixed
/// amount of work. Values that the table gives are kept.
Placements search_placements(const model::Table& table);

}  // namespace takt::analysis
