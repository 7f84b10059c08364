#pragma once

#include <array>
#include <map>
#include <memory>

#include "integration_tests/rig/harness.hpp"
#include "integration_tests/rig/link_faults.hpp"

/// Between the plant and the ECU: E2E protection as the ECU's table sets it, and message faults.
namespace takt::rig {

/// One of the plant's topics.
struct LinkTopic {
  const char* name = nullptr;
  const PortType* type = nullptr;
  std::optional<e2e::Settings> e2e;
  bool used = false;  ///< The ECU has a port on it.
};

/// By `plant::Port`.
using LinkTopics = std::array<LinkTopic, plant::port_names.size()>;

Result<LinkTopics> link_topics(const model::Table& table);

/// The plant's end of the link, in either kind of time. Times are the plant's.
class PlantLink final : private plant::Sensors {
 public:
  using Transmit = std::function<void(plant::Port, e2e::Bytes frame)>;

  /// Only sensors whose topic is `used` are sent.
  PlantLink(const plant::Scenario& scenario, const LinkTopics& topics, plant::Plant& plant);

  /// Takes a frame from the command topic.
  void hear(e2e::Bytes frame, Instant now);
  /// Steps the plant, and transmits the frames that reach the ECU now.
  void step(const Transmit& transmit);
  /// All zero if the command topic is not protected.
  [[nodiscard]] e2e::LinkReport command_report() const { return commands_.report(command_topic); }

 private:
  struct Sensor {
    std::vector<std::byte> sample;
    e2e::Sender sender;
  };

  void* loan(plant::Port port) override;
  void send(plant::Port port) override;
  [[nodiscard]] Duration scenario_time() const;
  LinkFaults::Deliver destination(plant::Port port);

  plant::Plant& plant_;
  std::vector<LinkFaults> faults_;  ///< By port.
  std::map<plant::Port, Sensor> sensors_;
  e2e::Receiver commands_;
  Instant now_;
  const Transmit* transmit_ = nullptr;  ///< During `step`.
};

/// The whole link in virtual time: the plant's end, and what DDS readers and writers do for the
/// ECU.
class VirtualLink {
 public:
  static Result<std::unique_ptr<VirtualLink>> create(const plant::Scenario& scenario,
                                                     const model::Table& table,
                                                     plant::Plant& plant);

  /// `now` is the plant's time.
  void send(const swc::Command& command, Instant now);
  /// Steps the plant. Its samples reach `dispatcher` at `ecu_time`; if that is null, nobody.
  void step(const Harness& harness, executive::Dispatcher* dispatcher, Instant ecu_time);
  /// A new executor has new receivers.
  void restart_ecu() { inputs_.clear(); }

  /// Of the ECU's protected inputs.
  [[nodiscard]] std::vector<e2e::LinkReport> links() const;
  /// As `PlantLink::command_report`.
  [[nodiscard]] e2e::LinkReport command_report() const { return plant_end_.command_report(); }

 private:
  VirtualLink(const plant::Scenario& scenario, const model::Table& table, const LinkTopics& topics,
              plant::Plant& plant);

  e2e::Receiver& receiver_of(const runtime::OutsideChannel& port);

  std::vector<model::OutsidePort> ports_;
  const plant::Plant& plant_;
  PlantLink plant_end_;
  e2e::Sender commands_;
  std::map<std::string, e2e::Receiver> inputs_;  ///< By the port's name.
};

}  // namespace takt::rig
