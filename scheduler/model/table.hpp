#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <takt/error.hpp>
#include <takt/time.hpp>
#include <vector>

/// An ECU as its files describe it. What the files leave open is `std::nullopt` or empty, so that
/// planning can tell it from what the user fixed.
namespace takt::model {

/// A CUDA stream.
struct Lane {
  std::string name;
  std::int64_t priority = 0;  ///< Higher wins. Only the order counts.
  Location where;
};

enum class Direction : std::uint8_t { input, output };

struct Port {
  std::string name;
  Direction direction = Direction::input;
  std::string type;                 ///< The name of the port type. Empty: whatever the code says.
  std::optional<Duration> max_age;  ///< Inputs only. Overrides the component's own limit.
  Location where;
};

struct Parameter {
  std::string name;
  std::string value;  ///< As typed, with its unit. The component says what it means.
  Location where;
};

struct Runnable {
  std::string name;
  std::optional<Duration> period;  ///< A multiple of its task's. Open: the task's.
  std::optional<Duration> offset;  ///< Of its first job, after the task's first release.
  std::optional<Duration> budget;  ///< CPU time.
  std::optional<Duration> fallback_budget;
  bool gpu = false;  ///< Its task needs a lane.
  std::vector<std::string> reads;
  std::vector<std::string> writes;
  Location where;
};

/// One instance of a component type. Ports and runnables may be left to the code.
struct Component {
  std::string name;
  std::string type;
  std::vector<Port> ports;
  std::vector<Parameter> parameters;
  std::vector<Runnable> runnables;
  Location where;
};

/// `Component.Member`.
struct Reference {
  std::string component;  ///< Empty in a connection: a port of the ECU itself.
  std::string member;
  Location where;
};

struct Connection {
  Reference from;
  Reference to;
};

/// A port of the ECU itself, which the gateway binds to DDS.
struct OutsidePort {
  std::string name;
  Direction direction = Direction::input;
  std::string topic;
  bool actuator = false;  ///< An output that must never repeat an old value as its fallback.
  Location where;
};

/// The part of a job that runs on a lane, while the task's thread sleeps.
struct GpuWork {
  std::string lane;
  std::optional<Duration> budget;       ///< GPU time of one job, alone on the device.
  std::optional<Duration> block;        ///< Longest kernel block: what a higher lane may wait for.
  std::optional<Duration> twin_budget;  ///< CPU time of one job when there is no GPU.
  Location where;
};

struct Task {
  std::string name;
  Duration period{};
  std::optional<Duration> offset;        ///< Open: zero.
  std::optional<Duration> deadline;      ///< After each release. Open: the period.
  std::optional<std::int64_t> priority;  ///< Higher wins.
  std::optional<int> core;               ///< Open: 0.
  std::optional<Duration> budget;        ///< CPU time of one job. Open: that of its runnables.
  std::optional<GpuWork> gpu;
  std::vector<Reference> runnables;  ///< In order. None: a load as long as the budget.
  Location where;

  [[nodiscard]] Duration first_release() const { return offset.value_or(Duration::zero()); }
  [[nodiscard]] Duration relative_deadline() const { return deadline.value_or(period); }
};

/// Data flowing through tasks, from a sensor to an actuator.
struct Chain {
  std::string name;
  std::vector<std::string> tasks;
  std::vector<Reference> runnables;  ///< Instead of `tasks`, where those are left to planning.
  std::optional<Duration> max_reaction;
  std::optional<Duration> max_age;
  Location where;
};

struct Table {
  std::string ecu;
  int cores = 1;
  Duration overhead{};  ///< Scheduler time added to each job.
  std::vector<Lane> lanes;
  std::vector<Component> components;
  std::vector<OutsidePort> outside_ports;
  std::vector<Connection> connections;
  std::vector<Task> tasks;
  std::vector<Chain> chains;
  Location where;
};

/// Null if the table does not declare it.
const Runnable* find_runnable(const Table& table, const Reference& runnable);

}  // namespace takt::model
