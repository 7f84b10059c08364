#include "cli/command.hpp"

namespace takt::cli {

Action solve_command(CLI::App&) {
  return []() -> Result<Exit> { return fail("not implemented"); };
}

}  // namespace takt::cli
