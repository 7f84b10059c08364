#include <fmt/core.h>

#include <thread>

#include "cli/ecu_report.hpp"
#include "cli/ecu_setup.hpp"
#include "platform/core/log.hpp"
#include "platform/core/units.hpp"
#include "runtime/live_ecu.hpp"
#include "scheduler/analysis/analysis.hpp"
#include "swc/reference.hpp"

namespace takt::cli {
namespace {

struct RunOptions : EcuOptions {
  std::string duration;
  bool force = false;
};

Result<Instant> end_of_run(const std::string& duration) {
  if (duration.empty()) return never;
  const Parsed<Duration> parsed = parse_duration(duration);
  if (!parsed) return fail("--duration: " + parsed.error());
  if (*parsed <= Duration::zero()) return fail("--duration must be above zero");
  return Instant(*parsed);
}

/// Prints why not, if the table may not run.
bool may_run(const model::Table& table, const RunOptions& options) {
  const Diagnostics faults = analysis::explain(table, analysis::analyse(table));
  if (!faults.has_errors()) return true;
  print_diagnostics(faults);
  log::warning(options.force ? "running a table that fails `takt check`"
                             : "the table fails `takt check`; --force runs it all the same");
  if (options.json && !options.force) print_json({{"schedulable", false}});
  return options.force;
}

Result<Exit> run_ecu(const RunOptions& options) {
  const auto end = end_of_run(options.duration);
  if (!end) return fail(end.error());
  const auto table = load_ecu(options);
  if (!table) return fail(table.error());
  if (!may_run(*table, options)) return Exit::negative_verdict;

  catch_interrupts();
  const auto assembled = runtime::LiveEcu::assemble(
      *table, swc::reference_components(),
      {.device = options.device, .synthetic = options.synthetic, .domain = options.domain});
  if (!assembled) return fail(assembled.error());
  runtime::LiveEcu& live = **assembled;
  if (const auto started = live.start(); !started) return fail(started.error());
  log::info(fmt::format("{} is running on the {} ({}); Ctrl-C stops it",
                        table->ecu.empty() ? "the ECU" : table->ecu,
                        live.ecu().on_gpu() ? "GPU" : "CPU", live.ecu().device_note()));
  for (Instant now = live.now(); now < *end && !interrupted(); now = live.now()) {
    constexpr Duration attention = std::chrono::milliseconds(50);
    std::this_thread::sleep_for(std::min(*end, now + attention) - now);
    live.log_events();
  }

  const runtime::Report report = live.stop();
  if (options.json) {
    print_json(report_as_json(report));
  } else {
    print_task_table(report);
    fmt::print("\n");
    print_platform(report);
  }
  return report.stuck_tasks.empty() ? Exit::success : Exit::negative_verdict;
}

}  // namespace

Action run_command(CLI::App& command) {
  const auto options = std::make_shared<RunOptions>();
  command.add_option("PATH", options->paths,
                     "ARXML files or folders, and YAML files (default: the reference ECU)");
  command.add_option("--duration", options->duration, "Stop after this time, such as 10s");
  command.add_option("--ecu", options->instance, "Which ECU of a system");
  command.add_flag("--force", options->force, "Run even if the table fails `takt check`");
  add_ecu_options(command, *options);
  return [options] { return run_ecu(*options); };
}

}  // namespace takt::cli
