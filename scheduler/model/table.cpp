#include "scheduler/model/table.hpp"

#include "platform/core/names.hpp"

namespace takt::model {

const Runnable* find_runnable(const Table& table, const Reference& runnable) {
  const Component* component = find_named(table.components, runnable.component);
  return component != nullptr ? find_named(component->runnables, runnable.member) : nullptr;
}

}  // namespace takt::model
