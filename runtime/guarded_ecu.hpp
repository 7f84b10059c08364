#pragma once

#include <filesystem>

#include "runtime/control.hpp"
#include "runtime/executor_process.hpp"
#include "runtime/fault_memory/fault_memory.hpp"

namespace takt::runtime {

/// An ECU in real time: a guardian and an executor, both children of this process. This process
/// does for them whatever may block: it starts the executors that the guardian asks for, logs,
/// keeps the fault memory and answers the owner. No actuator depends on it.
///
/// It forks, so the calling program must not have started threads or used the GPU.
class GuardedEcu {
 public:
  struct Options {
    LiveEcu::Options executor;
    std::filesystem::path fault_memory;  ///< Empty: for this run only.
    std::optional<TestMode> test;        ///< A test also leaves the host's watchdogs alone.
    bool guest = false;                  ///< Another ECU on this host answers `takt status`.
  };

  /// Returns once both run.
  static Result<std::unique_ptr<GuardedEcu>> start(model::Table table, Registry registry,
                                                   Outline outline, Options options);
  ~GuardedEcu();

  /// Waits up to `patience` for news, and acts on it. Call it many times a second. False once
  /// nothing is left to run: the guardian is dead, or has given up with no actuator to hold.
  bool update(Duration patience);
  /// In test mode only.
  void intervene(Intervention intervention);
  /// Ends both, and leaves no file behind.
  Report stop();

  /// Over all executors so far.
  [[nodiscard]] Report report() const;
  [[nodiscard]] Duration uptime() const { return guardian::host_time() - started_; }
  /// In test mode: the time on the injections' clock, once that runs.
  [[nodiscard]] std::optional<Duration> test_time() const;
  /// That clock's zero, in `guardian::host_time`.
  [[nodiscard]] std::optional<Instant> test_origin() const {
    return origin_ == never ? std::nullopt : std::optional(origin_);
  }
  /// Of an ECU of a system: the same on the system's clock.
  [[nodiscard]] std::optional<Instant> system_origin() const {
    return system_origin_ == never ? std::nullopt : std::optional(system_origin_);
  }
  /// In test mode: starts the injections' clock from another ECU's `system_origin`.
  void arm(Instant system_origin);
  [[nodiscard]] std::uint64_t output_hash() const { return output_hash_; }
  /// What the guardian has last sent, as of the last `update`. Empty: nothing yet.
  [[nodiscard]] const std::vector<std::byte>& last_command(std::size_t actuator) const {
    return guardian_->last_command(actuator);
  }
  /// The guardian has died, or has no restart left.
  [[nodiscard]] bool failed() const;

 private:
  GuardedEcu() = default;

  Result<> start_processes();
  void open_control();
  Result<> start_executor();
  void hear(ExecutorNews news);
  void follow_guardian();
  void follow_guardians_links();
  void bury_executor();
  void end_executor();
  EcuStatus answer(Request request);
  /// Says what a reset cannot end.
  std::string reset();
  /// False if the guardian goes on commanding by itself.
  bool await_hand_back();
  /// After a reset. Empty once the executor's commands can leave.
  std::string why_no_commands();
  [[nodiscard]] std::vector<ActuatorStatus> actuators() const;
  void record(std::string_view source, std::string_view kind, std::uint64_t count = 1);

  model::Table table_;
  Registry registry_;
  Outline outline_;
  Options options_;
  GuardianInbox inbox_;
  std::optional<GuardianProcess> guardian_;
  std::optional<ExecutorProcess> executor_;
  std::optional<ControlServer> control_;
  std::unique_ptr<FaultMemory> faults_;

  Instant started_;
  Instant origin_ = never;
  Instant system_origin_ = never;
  std::uint64_t executors_ = 0;  ///< That were started.
  guardian::Status guardian_status_;
  std::vector<e2e::LinkReport> guardians_links_;
  Report earlier_;  ///< Of the executors that have gone.
  Report current_;  ///< Without tasks until the present executor has started.
  std::uint64_t output_hash_ = 0;
  bool guardian_lost_ = false;
};

}  // namespace takt::runtime
