#pragma once

#include <memory>

#include "platform/dds/network.hpp"
#include "platform/e2e/link_report.hpp"
#include "platform/ipc/child.hpp"
#include "platform/ipc/connection.hpp"
#include "platform/ipc/mailbox.hpp"
#include "runtime/outline.hpp"
#include "scheduler/guardian/protocol.hpp"

namespace takt::runtime {

/// The executor's way to the guardian. A forked executor inherits it.
class GuardianInbox {
 public:
  static Result<GuardianInbox> create(const Outline& outline);

  /// `deadline` is in `guardian::host_time`. Each of these is for one thread, and never waits.
  void command(std::size_t actuator, const void* sample, Instant deadline) noexcept;
  void beat(guardian::Heartbeat beat) noexcept { mailbox_.post(actuators_, &beat); }

  [[nodiscard]] int memory() const { return mailbox_.descriptor(); }
  [[nodiscard]] int bell() const { return bell_.get(); }

 private:
  ipc::Mailbox mailbox_;
  Descriptor bell_;
  std::size_t actuators_ = 0;
};

/// Fails while another guardian lives on this host. One commands without an executor too: as that
/// restarts, when no restart is left, and until the machine rests after its parent has died.
Result<Descriptor> claim_actuators();

/// takt-guardian as its parent sees it. It is killed with this object.
class GuardianProcess {
 public:
  /// Returns once it is ready. Without `watchdogs` it leaves the host's watchdogs alone. It keeps
  /// `claim` for as long as it lives.
  static Result<GuardianProcess> start(const Outline& outline, const GuardianInbox& inbox,
                                       const Descriptor& claim, int domain,
                                       const dds::Network& network, const std::string& stand_in,
                                       bool watchdogs);

  void order(guardian::Order order) { connection_.send(order); }
  /// Reads what it has last said. One that has stood still for a second is killed.
  void update();
  [[nodiscard]] const guardian::Status& status() const { return status_; }
  /// What that actuator was last sent. Empty before the first command.
  [[nodiscard]] const std::vector<std::byte>& last_command(std::size_t actuator) const {
    return last_commands_[actuator];
  }
  /// The counts of its writers, by actuator.
  [[nodiscard]] const std::vector<e2e::LinkReport>& links() const { return links_; }
  ipc::Child& child() { return child_; }

 private:
  ipc::Child child_;
  ipc::Connection connection_;
  ipc::Mailbox outbox_;
  std::vector<std::size_t> sizes_;  ///< Of the outbox's slots.
  guardian::Status status_;
  Instant last_update_ = guardian::host_time();
  Duration silence_{};
  std::vector<std::vector<std::byte>> last_commands_;
  std::vector<e2e::LinkReport> links_;
};

}  // namespace takt::runtime
