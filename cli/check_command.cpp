#include <memory>

#include "cli/command.hpp"
#include "cli/timing_report.hpp"

namespace takt::cli {

Action check_command(CLI::App& command) {
  const auto options = std::make_shared<TimingOptions>();
  add_timing_options(command, *options);
  return [options]() -> Result<Exit> {
    const Result<model::Table> table = load_for_timing(*options, model::Stage::to_run);
    if (!table) return fail(table.error());
    if (Diagnostics missing = analysis::missing_budgets(*table); missing.has_errors()) {
      return fail(std::move(missing));
    }
    return report_timing(*table, analysis::analyse(*table), *options);
  };
}

}  // namespace takt::cli
