#pragma once

#include "arxml/output.hpp"
#include "arxml/values.hpp"
#include "scheduler/model/table.hpp"

/// The safety keys that stand in takt's special data groups, read and written side by side.
namespace takt::arxml {

/// `safe` and the group `e2e`.
void read_port_safety(const Settings& settings, model::OutsidePort& port);
void write_port_safety(const Element& element, const model::OutsidePort& port);

/// The group `policy`.
void read_policy(const Settings& settings, model::Task& task);
void write_policy(const Element& element, const model::Task& task);

/// The group `guardian`.
void read_guardian(const Settings& settings, model::Guardian& guardian);
void read_gpu_settings(const Settings& settings, model::GpuSettings& gpu);
void write_gpu_settings(const Element& system, const model::GpuSettings& gpu);

void write_guardian(const Element& system, const model::Guardian& guardian);

}  // namespace takt::arxml
