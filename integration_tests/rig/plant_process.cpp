#include "integration_tests/rig/plant_process.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "integration_tests/rig/harness.hpp"
#include "platform/core/samples.hpp"
#include "platform/core/thread.hpp"
#include "platform/dds/participant.hpp"

namespace takt::rig {
namespace {

class DdsSensors final : public plant::Sensors {
 public:
  Result<> connect(dds::Participant& participant) {
    for (std::size_t i = 0; i < sensor_topics.size(); ++i) {
      const PortType& type = *plant::sensor_ports().at(i).type;
      const auto writer = participant.writer(sensor_topics.at(i), type);
      if (!writer) return fail(writer.error());
      topics_.push_back({*writer, std::vector<std::byte>(type.size)});
    }
    return {};
  }

  void* loan(plant::Port port) override { return topics_[static_cast<int>(port)].sample.data(); }
  void send(plant::Port port) override {
    topics_[static_cast<int>(port)].writer->write(loan(port));
  }

 private:
  struct Topic {
    dds::Writer* writer;
    std::vector<std::byte> sample;
  };

  std::vector<Topic> topics_;
};

void simulate(plant::Plant& plant, DdsSensors& sensors, dds::Reader& commands, int reports) {
  constexpr Duration report_period = std::chrono::milliseconds(50);
  const auto epoch = WallClock::now();
  for (Instant next_report; !plant.finished();) {
    const Instant now = plant.next_step();
    std::this_thread::sleep_until(epoch + now.time_since_epoch());
    for (swc::Command command; commands.take(&command) == dds::Reader::Taken::sample;) {
      if (find_implausible(port_type<swc::Command>(), &command) == nullptr)
        plant.receive(command, now);
    }
    plant.step(sensors);
    if (now < next_report && !plant.finished()) continue;
    next_report = now + report_period;
    const plant::Outcome outcome = plant.outcome();
    if (send(reports, &outcome, sizeof(outcome), MSG_NOSIGNAL) < 0) return;
  }
}

Result<> run_plant(const plant::Scenario& scenario, int domain, int reports) {
  // Below the ECU's tasks, as if on another host, but above whatever else runs on this one.
  constexpr int priority = fifo_priority::highest_task / 2;
  constexpr int command_backlog = 64;
  plant::Plant plant(scenario);
  set_own_priority(priority);
  const auto participant = dds::Participant::join(domain);
  if (!participant) return fail(participant.error());
  DdsSensors sensors;
  return sensors.connect(**participant)
      .and_then([&] {
        return (*participant)->reader(command_topic, port_type<swc::Command>(), command_backlog);
      })
      .map([&](dds::Reader* commands) { simulate(plant, sensors, *commands, reports); });
}

}  // namespace

Result<std::unique_ptr<PlantProcess>> PlantProcess::start(const plant::Scenario& scenario,
                                                          int domain) {
  std::array<int, 2> ends{-1, -1};
  const bool paired = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0;
  const pid_t id = paired ? fork() : -1;
  Descriptor parents_end(ends[0]);
  const Descriptor childs_end(ends[1]);
  if (id < 0) return fail(fmt::format("cannot start the plant: {}", std::strerror(errno)));
  if (id > 0) return std::unique_ptr<PlantProcess>(new PlantProcess(id, std::move(parents_end)));

  // Ctrl-C reaches the whole group, and is the parent's to handle.
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGTERM, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "takt-plant");
  parents_end = Descriptor();
  if (char go = 0; read(childs_end.get(), &go, 1) != 1) _exit(0);
  const Result<> ran = run_plant(scenario, domain, childs_end.get());
  if (!ran) fmt::print(stderr, "the plant: {}", ran.error().text());
  _exit(ran ? 0 : 1);
}

PlantProcess::~PlantProcess() {
  kill(id_, SIGKILL);  // It owns no file and no shared memory.
  while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void PlantProcess::begin() const { send(reports_.get(), "", 1, MSG_NOSIGNAL); }

bool PlantProcess::update(Duration patience) {
  pollfd news{.fd = reports_.get(), .events = POLLIN, .revents = 0};
  if (poll(&news, 1, static_cast<int>(patience / std::chrono::milliseconds(1))) <= 0) return true;
  return read(reports_.get(), &outcome_, sizeof(outcome_)) == sizeof(outcome_) &&
         !outcome_.finished;
}

}  // namespace takt::rig
