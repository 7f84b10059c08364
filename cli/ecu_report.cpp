#include "cli/ecu_report.hpp"

#include <fmt/core.h>

namespace takt::cli {
namespace {

std::string lane_label(const runtime::TaskReport& task) {
  if (task.lane.empty()) return "-";
  return task.cuda_priority ? fmt::format("{} ({})", task.lane, *task.cuda_priority)
                            : task.lane + " (CPU)";
}

const char* policy_of(const runtime::Report& report) {
  if (!report.privileges) return "virtual";
  return report.privileges->fifo ? "SCHED_FIFO" : "SCHED_OTHER";
}

Json percentiles_as_json(const runtime::Percentiles& times) {
  return {{"p50", times.p50.count()},
          {"p99", times.p99.count()},
          {"p99_9", times.p999.count()},
          {"max", times.max.count()}};
}

}  // namespace

void print_task_table(const runtime::Report& report) {
  std::size_t name_width = 4;
  std::size_t lane_width = 4;
  for (const runtime::TaskReport& task : report.tasks) {
    name_width = std::max(name_width, task.name.size());
    lane_width = std::max(lane_width, lane_label(task).size());
  }
  const auto print_row = [&](const std::string& name, const std::string& lane,
                             const auto&... cells) {
    fmt::print("{:{}}  {:{}}", name, name_width, lane, lane_width);
    (fmt::print(" {:>9}", cells), ...);
    fmt::print("\n");
  };
  const auto us = [](Duration time) { return fmt::format("{:.0f}", 1e6 * seconds(time)); };
  print_row("Task", "Lane", "Releases", "Misses", "Skipped", "Fallbacks", "p50 us", "p99 us",
            "max us");
  for (const runtime::TaskReport& task : report.tasks) {
    const runtime::Percentiles& response = task.response_time;
    print_row(task.name, lane_label(task), task.releases, task.misses, task.skipped, task.fallbacks,
              us(response.p50), us(response.p99), us(response.max));
  }
}

void print_platform(const runtime::Report& report) {
  fmt::print("Device:          {} ({})\n", report.on_gpu ? "cuda" : "cpu", report.device_note);
  if (!report.privileges) {
    fmt::print("Scheduling:      virtual time, in which each job takes its budget\n");
    return;
  }
  fmt::print("Scheduling:      {}, threads {}pinned, memory {}locked; host stalls: {}\n",
             policy_of(report), report.privileges->pinned ? "" : "not ",
             report.privileges->memory_locked ? "" : "not ", report.host_stalls);
}

Json report_as_json(const runtime::Report& report) {
  Json tasks = Json::array();
  for (const runtime::TaskReport& task : report.tasks) {
    tasks.push_back({{"name", task.name},
                     {"lane", task.lane.empty() ? Json() : Json(task.lane)},
                     {"cuda_priority", task.cuda_priority ? Json(*task.cuda_priority) : Json()},
                     {"period_ns", task.period.count()},
                     {"deadline_ns", task.deadline.count()},
                     {"releases", task.releases},
                     {"misses", task.misses},
                     {"skipped", task.skipped},
                     {"fallbacks", task.fallbacks},
                     {"demotions", task.demotions},
                     {"response_time_ns", percentiles_as_json(task.response_time)},
                     {"cpu_time_ns", percentiles_as_json(task.cpu_time)},
                     {"gpu_time_ns", percentiles_as_json(task.gpu_time)}});
  }
  const auto granted = report.privileges.value_or(executive::RealTime::Privileges{});
  return {{"device", report.on_gpu ? "cuda" : "cpu"},
          {"device_note", report.device_note},
          {"scheduling", policy_of(report)},
          {"pinned", granted.pinned},
          {"memory_locked", granted.memory_locked},
          {"host_stalls", report.host_stalls},
          {"tasks", tasks}};
}

}  // namespace takt::cli
