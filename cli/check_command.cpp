#include "cli/command.hpp"

namespace takt::cli {

Action check_command(CLI::App&) {
  return []() -> Result<Exit> { return fail("not implemented"); };
}

}  // namespace takt::cli
