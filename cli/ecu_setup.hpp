#pragma once

#include <filesystem>
#include <vector>

#include "cli/command.hpp"
#include "scheduler/model/table.hpp"

/// What the commands that run an ECU have in common.
namespace takt::cli {

struct EcuOptions {
  std::vector<std::filesystem::path> paths;  ///< None: the reference ECU.
  std::string instance;
  Device device = Device::automatic;
  int domain = 0;
  bool synthetic = false;
  bool json = false;
};

/// All but the paths.
void add_ecu_options(CLI::App& command, EcuOptions& options);

/// Prints the warnings.
Result<model::Table> load_ecu(const EcuOptions& options);

/// From now on SIGINT, SIGTERM and SIGHUP only set `interrupted()`.
void catch_interrupts();
bool interrupted();

}  // namespace takt::cli
