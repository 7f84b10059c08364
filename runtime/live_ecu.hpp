#pragma once

#include <memory>
#include <optional>

#include "runtime/event_log.hpp"
#include "runtime/gateway.hpp"
#include "runtime/report.hpp"

namespace takt::iceoryx {
class SharedMemory;
}

namespace takt::runtime {

/// An ECU in real time, with its ports in iceoryx and its outside ports on DDS.
class LiveEcu {
 public:
  struct Options {
    Device device = Device::automatic;
    bool synthetic = false;
    int domain = 0;
    std::vector<executive::Injection> injections;
  };

  static Result<std::unique_ptr<LiveEcu>> assemble(model::Table table, Registry registry,
                                                   Options options);
  ~LiveEcu();

  [[nodiscard]] const Ecu& ecu() const { return *ecu_; }
  executive::Injector& injector() { return injector_; }

  /// Warns once if the host withholds real-time privileges.
  Result<> start(Gateway::Tap tap = {});
  [[nodiscard]] Instant now() const { return executive_->now(); }
  /// Logs what has happened. Call it a few times a second.
  void log_events();
  /// If the report names stuck tasks, the ECU cannot be destroyed and is left to the process's
  /// exit; it leaves no file behind either way.
  Report stop();

 private:
  explicit LiveEcu(Options options);

  int domain_;
  executive::Injector injector_;
  const iceoryx::SharedMemory* shared_memory_ = nullptr;
  std::unique_ptr<Ecu> ecu_;
  std::optional<EventLog> event_log_;
  std::unique_ptr<executive::RealTime> executive_;
  std::unique_ptr<Gateway> gateway_;
};

}  // namespace takt::runtime
