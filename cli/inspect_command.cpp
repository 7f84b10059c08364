#include <fmt/core.h>

#include "cli/command.hpp"
#include "config/loader/load.hpp"
#include "platform/core/units.hpp"

namespace takt::cli {
namespace {

Json inventory_json(const arxml::Inventory& inventory) {
  Json events = Json::array();
  Json tasks = Json::array();
  Json mappings = Json::array();
  for (const auto& [component, runnable, period] : inventory.timing_events) {
    events.push_back(
        {{"component", component}, {"runnable", runnable}, {"period_ns", period.count()}});
  }
  for (const auto& [name, priority] : inventory.os_tasks) {
    tasks.push_back({{"name", name}, {"priority", priority ? Json(*priority) : Json()}});
  }
  for (const auto& [event, task] : inventory.mappings) {
    mappings.push_back({{"event", event}, {"task", task}});
  }
  return {{"ecus", inventory.ecus},
          {"component_types", inventory.component_types},
          {"timing_events", std::move(events)},
          {"os_tasks", std::move(tasks)},
          {"mappings", std::move(mappings)}};
}

void print_inventory(const arxml::Inventory& inventory) {
  const auto print_names = [](const char* title, const std::vector<std::string>& names) {
    fmt::print("{}: {}\n", title, names.size());
    for (const std::string& name : names) fmt::print("  {}\n", name);
  };
  print_names("ECUs", inventory.ecus);
  print_names("Component types", inventory.component_types);
  fmt::print("Timing events: {}\n", inventory.timing_events.size());
  for (const auto& [component, runnable, period] : inventory.timing_events) {
    fmt::print("  {:>8}  {}.{}\n", format_duration(period), component, runnable);
  }
  fmt::print("Os tasks: {}\n", inventory.os_tasks.size());
  for (const auto& [name, priority] : inventory.os_tasks) {
    fmt::print("  {}, priority {}\n", name, priority ? std::to_string(*priority) : "open");
  }
  fmt::print("Events mapped to tasks: {}\n", inventory.mappings.size());
  for (const auto& [event, task] : inventory.mappings) fmt::print("  {} in {}\n", event, task);
}

}  // namespace

Action inspect_command(CLI::App& command) {
  struct Arguments {
    std::vector<std::string> paths;
    bool json = false;
  };
  const auto arguments = std::make_shared<Arguments>();
  command.add_option("PATH", arguments->paths, "ARXML files, folders of them and YAML files")
      ->required();
  add_json_flag(command, arguments->json);

  return [arguments]() -> Result<Exit> {
    Diagnostics warnings;
    const auto inventory =
        loader::inspect({arguments->paths.begin(), arguments->paths.end()}, warnings);
    if (inventory && inventory->timing_events.empty() && inventory->os_tasks.empty()) {
      warnings.warning({}, "these files hold no timing event and no Os task");
    }
    print_diagnostics(warnings);
    if (!inventory) return fail(inventory.error());
    arguments->json ? print_json(inventory_json(*inventory)) : print_inventory(*inventory);
    return Exit::success;
  };
}

}  // namespace takt::cli
