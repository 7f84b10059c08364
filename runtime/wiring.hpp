#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtime/binding.hpp"
#include "scheduler/executive/schedule.hpp"

namespace takt::runtime {

/// A port of the ECU itself.
struct OutsideChannel {
  std::string name;
  std::string topic;
  model::Direction direction;
  std::size_t channel;
  const PortType* type;
  Location where;
};

/// Component objects by the table's names for them.
using Instances = std::map<std::string, std::shared_ptr<void>>;

struct Wiring {
  executive::Schedule schedule;  ///< Its tasks are in the table's order, and have no lanes yet.
  std::vector<OutsideChannel> outside;
};

/// Resolves a valid table that was completed from the code. Runnables without code become
/// synthetic loads, which have no ports. Without `on_gpu`, GPU tasks get their twins' budgets.
Result<Wiring> wire(const model::Table& table, const Registry& registry, const Instances& instances,
                    bool on_gpu);

}  // namespace takt::runtime
