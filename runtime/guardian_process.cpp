#include "runtime/guardian_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "platform/bus/outputs.hpp"
#include "platform/core/installation.hpp"
#include "platform/core/log.hpp"
#include "platform/core/names.hpp"

namespace takt::runtime {
namespace {

using namespace std::chrono_literals;

constexpr const char* guardian_name = "takt-guardian";

/// Beside takt's code, in its installation's `bin`, or else wherever PATH leads.
std::string find_guardian() {
  for (const auto& path : {own_folder() / guardian_name, installed_path("bin") / guardian_name}) {
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return guardian_name;
}

int become_guardian(ipc::Connection& parent) {
  execlp(find_guardian().c_str(), guardian_name, guardian::protocol_version,
         std::to_string(parent.descriptor()).c_str(), nullptr);
  parent.send(std::vector{Diagnostic{
      .message = fmt::format("cannot start {}: {}; it belongs beside this program or in PATH",
                             guardian_name, std::strerror(errno))}});
  return EXIT_FAILURE;
}

guardian::Charter charter_for(const Outline& outline, bool watchdogs) {
  guardian::Charter charter{.limits = outline.limits, .actuators = outline.actuators};
  for (const std::size_t index : outline.actuator_ports) {
    const model::OutsidePort& port =
        *find_named(outline.table.outside_ports, outline.outside[index].name);
    charter.topics.push_back({bus_port(port, outline.topic_type(index)), port.bus, port.e2e});
  }
  for (const TableBus& bus : outline.buses) charter.buses.push_back(bus.description);
  if (!watchdogs) return charter;
  charter.watchdog = outline.table.guardian.watchdog;
  if (const char* socket = std::getenv("NOTIFY_SOCKET")) charter.notify_socket = socket;
  return charter;
}

}  // namespace

Result<GuardianInbox> GuardianInbox::create(const Outline& outline) {
  GuardianInbox inbox;
  inbox.actuators_ = outline.actuators.size();
  inbox.bell_ = Descriptor(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC));
  if (!inbox.bell_) return fail(fmt::format("cannot create an eventfd: {}", std::strerror(errno)));
  return ipc::Mailbox::create(inbox_sizes(outline.actuators)).map([&](ipc::Mailbox mailbox) {
    inbox.mailbox_ = std::move(mailbox);
    return std::move(inbox);
  });
}

void GuardianInbox::command(std::size_t actuator, const void* sample, Instant deadline) noexcept {
  mailbox_.post(actuator, sample, deadline);
  eventfd_write(bell(), 1);
}

Result<Descriptor> claim_actuators() {
  // On the folder that the executor locks with `flock`, which this kind of lock does not touch. A
  // folder takes only a shared one; of two ECUs that start together, the executor's refuses one.
  Descriptor folder(open("/dev/shm", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct flock other {
    .l_type = F_WRLCK
  };
  if (fcntl(folder.get(), F_OFD_GETLK, &other) == 0 && other.l_type != F_UNLCK) {
    return fail(
        "another takt ECU is already running on this host; stop it first. If it was killed, its "
        "guardian ends once it has stopped the machine");
  }
  struct flock own {
    .l_type = F_RDLCK
  };
  fcntl(folder.get(), F_OFD_SETLK, &own);  // The executor reports a folder that cannot be used.
  return folder;
}

Result<GuardianProcess> GuardianProcess::start(const Outline& outline, const GuardianInbox& inbox,
                                               const Descriptor& claim, int domain,
                                               const dds::Network& network,
                                               const std::string& stand_in, bool watchdogs) {
  GuardianProcess process;
  process.sizes_ = outbox_sizes(outline.actuators);
  process.last_commands_.resize(outline.actuators.size());
  auto outbox = ipc::Mailbox::create(process.sizes_);
  if (!outbox) return fail(outbox.error());
  process.outbox_ = std::move(*outbox);
  auto ends = ipc::Connection::pair();
  if (!ends) return fail(ends.error());
  process.connection_ = std::move(ends->first);

  guardian::Charter charter = charter_for(outline, watchdogs);
  for (const guardian::Topic& topic : charter.topics) {
    process.links_.push_back({.topic = topic.port.topic, .bus = topic.bus, .output = true});
  }
  charter.stand_in = stand_in;
  charter.domain = domain;
  charter.address = network.address;
  charter.peers = network.peers;
  charter.inbox = inbox.memory();
  charter.bell = inbox.bell();
  charter.outbox = process.outbox_.descriptor();
  auto child = ipc::Child::start(
      guardian_name,
      {ends->second.descriptor(), charter.inbox, charter.bell, charter.outbox, claim.get()},
      [&] { return become_guardian(ends->second); });
  if (!child) return fail(child.error());
  process.child_ = std::move(*child);
  ends->second = ipc::Connection();

  process.connection_.send(charter);
  const auto errors =
      process.connection_.await<std::vector<Diagnostic>>(guardian::Guardian::start_patience);
  if (!errors) return fail(fmt::format("{} {} as it started", guardian_name, process.child_.end()));
  if (errors->empty()) return process;
  const Diagnostic& error = errors->front();
  return fail(error.where.file.empty() ? outline.table.guardian.where : error.where, error.message);
}

void GuardianProcess::update() {
  for (std::size_t actuator = 0; actuator < last_commands_.size(); ++actuator) {
    std::vector<std::byte> command(sizes_[actuator]);
    if (outbox_.take(actuator, command.data())) last_commands_[actuator] = std::move(command);
  }
  std::vector<bus::WriterCounts> counts(links_.size());
  if (!counts.empty() && outbox_.take(counts.size() + 1, counts.data())) {
    for (std::size_t i = 0; i < counts.size(); ++i) {
      links_[i].accepted = counts[i].sent;
      links_[i].faults = counts[i].faults;
    }
  }
  // A stall of the whole host holds up this process too, and counts as one short gap.
  const Instant now = guardian::host_time();
  silence_ += std::min<Duration>(now - std::exchange(last_update_, now), 100ms);
  if (guardian::Status status; outbox_.take(last_commands_.size(), &status)) {
    status_ = status;
    silence_ = {};
  }
  if (silence_ < 1s) return;
  silence_ = {};
  log::warning("the guardian stands still, and is ended");
  child_.process().signal(SIGKILL);
}

}  // namespace takt::runtime
