#include "integration_tests/rig/harness.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "platform/core/log.hpp"
#include "platform/core/names.hpp"
#include "platform/core/samples.hpp"

namespace takt::rig {

Result<std::vector<executive::Injection>> injections_for(const plant::Scenario& scenario,
                                                         const model::Table& table) {
  using Kind = executive::Injection::Kind;
  std::vector<executive::Injection> injections;
  Diagnostics diagnostics;
  for (const plant::Incident& fault : scenario.faults) {
    if (fault.group() != plant::Incident::Group::task) continue;
    const model::Task* task = find_named(table.tasks, fault.task);
    if (task == nullptr) {
      diagnostics.error(fault.where, fmt::format("the ECU has no task '{}'{}", fault.task,
                                                 suggest_among(fault.task, table.tasks)));
      continue;
    }
    injections.push_back({static_cast<Kind>(fault.kind),
                          static_cast<std::size_t>(task - table.tasks.data()), fault.at,
                          fault.length});
  }
  if (diagnostics.has_errors()) return fail(diagnostics);
  return injections;
}

Result<Harness> match_topics(const runtime::Ecu& ecu) {
  Harness harness;
  Diagnostics diagnostics;
  const auto expect_type = [&](const runtime::OutsideChannel& port, const PortType& type) {
    if (port.type->size == type.size && layout_hash(*port.type) == layout_hash(type)) return;
    diagnostics.error(port.where, fmt::format("the plant has a {} on topic {}, and the ECU a {}",
                                              type.name, port.topic, port.type->name));
  };
  for (const runtime::OutsideChannel& port : ecu.outside()) {
    const std::string topic = port.topic.substr(port.topic.starts_with('/') ? 1 : 0);
    const auto* sensor = std::find(sensor_topics.begin(), sensor_topics.end(), topic);
    if (port.direction == model::Direction::output) {
      if (topic != command_topic) continue;
      harness.command = &port;
      expect_type(port, port_type<swc::Command>());
    } else if (sensor != sensor_topics.end()) {
      harness.sensors.at(sensor - sensor_topics.begin()).push_back(&port);
      expect_type(port, *plant::sensor_ports().at(sensor - sensor_topics.begin()).type);
    } else {
      log::warning(fmt::format("the plant publishes nothing on topic {}{}", topic,
                               suggest(topic, {sensor_topics.begin(), sensor_topics.end()})));
    }
  }
  if (harness.command == nullptr) {
    diagnostics.error(ecu.table().where,
                      fmt::format("the ECU has no output on topic {}, so it cannot drive the plant",
                                  command_topic));
  }
  if (diagnostics.has_errors()) return fail(diagnostics);
  return harness;
}

void OutputWatcher::see(const runtime::OutsideChannel& port, const RawSample& sample) noexcept {
  hash_ = hash_sample(*port.type, sample.data, hash_ ^ sample.time.time_since_epoch().count());
  if (started_ || &port != command_) return;
  started_ = static_cast<const swc::Command*>(sample.data)->mode != swc::Mode::standby;
  if (started_) injector_.arm(sample.time);
}

Drive judged(Drive drive, const plant::Scenario& scenario) {
  if (drive.outcome.finished) {
    drive.failures = judge(drive.outcome, scenario.expect);
  } else {
    drive.failures = {
        fmt::format("The drive was cut short after {:.1f} s.", drive.outcome.elapsed_s)};
  }
  return drive;
}

}  // namespace takt::rig
