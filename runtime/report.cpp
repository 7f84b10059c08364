#include "runtime/report.hpp"

#include "platform/core/names.hpp"

namespace takt::runtime {
namespace {

Percentiles percentiles_of(const Histogram& times) {
  return {times.percentile(50), times.percentile(99), times.percentile(99.9), times.max()};
}

}  // namespace

Report report_on(const Ecu& ecu) {
  Report report{.on_gpu = ecu.on_gpu(),
                .device_note = ecu.device_note(),
                .host_stalls = ecu.dispatcher().host_stalls()};
  const model::Table& table = ecu.table();
  for (std::size_t i = 0; i < table.tasks.size(); ++i) {
    const model::Task& task = table.tasks[i];
    const executive::TaskStatistics& counted = ecu.dispatcher().tasks()[i].statistics();
    report.tasks.push_back({.name = task.name,
                            .lane = task.gpu ? task.gpu->lane : "",
                            .period = task.period,
                            .deadline = task.relative_deadline(),
                            .releases = counted.releases.value(),
                            .misses = counted.misses.value(),
                            .skipped = counted.skipped.value(),
                            .fallbacks = counted.fallbacks.value(),
                            .demotions = counted.demotions.value(),
                            .response_time = percentiles_of(counted.response_time),
                            .cpu_time = percentiles_of(counted.cpu_time),
                            .gpu_time = percentiles_of(counted.gpu_time)});
    if (task.gpu && ecu.on_gpu()) {
      const auto lane = find_named(table.lanes, task.gpu->lane) - table.lanes.data();
      report.tasks.back().cuda_priority = ecu.cuda_priorities()[lane];
    }
  }
  return report;
}

}  // namespace takt::runtime
