#include "integration_tests/rig/plant_process.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "integration_tests/rig/link.hpp"
#include "platform/core/thread.hpp"
#include "platform/dds/participant.hpp"
#include "platform/e2e/payload.hpp"

namespace takt::rig {
namespace {

/// Carries the link's frames over DDS. On a topic without protection they travel as samples.
class DdsTopics {
 public:
  explicit DdsTopics(const LinkTopics& topics) : topics_(topics) {}

  Result<> connect(dds::Participant& participant) {
    constexpr int command_backlog = 64;
    for (const LinkTopic& topic : std::span(topics_).first(sensor_topics.size())) {
      const auto writer = participant.writer(topic.name, *topic.type, topic.e2e);
      if (!writer) return fail(writer.error());
      writers_.push_back(*writer);
      if (!topic.e2e) sample_.resize(std::max(sample_.size(), topic.type->size));
    }
    const LinkTopic& topic = topics_.back();
    return participant.reader(topic.name, *topic.type, command_backlog, {}, topic.e2e)
        .map([&](dds::Reader* reader) { commands_ = reader; });
  }

  void transmit(plant::Port port, e2e::Bytes frame) {
    const LinkTopic& topic = topics_.at(static_cast<int>(port));
    dds::Writer& writer = *writers_[static_cast<int>(port)];
    if (topic.e2e) {
      writer.write_frame(frame);
    } else if (e2e::unpack(*topic.type, frame, sample_.data())) {
      writer.write(sample_.data());
    }
  }

  void pass_commands(PlantLink& link, Instant now) {
    using Taken = dds::Reader::Taken;
    const bool framed = topics_.back().e2e.has_value();
    for (Taken taken = Taken::sample; taken != Taken::nothing;) {
      e2e::Bytes frame;
      swc::Command command;
      taken = framed ? commands_->take_frame(frame) : commands_->take(&command);
      if (taken == Taken::sample) link.hear(framed ? frame : packer_.protect(&command), now);
    }
  }

 private:
  const LinkTopics& topics_;
  std::vector<dds::Writer*> writers_;
  dds::Reader* commands_ = nullptr;
  std::vector<std::byte> sample_;
  e2e::Sender packer_{port_type<swc::Command>(), std::nullopt};
};

void simulate(const plant::Plant& plant, PlantLink& link, DdsTopics& dds, int reports) {
  constexpr Duration report_period = std::chrono::milliseconds(50);
  const auto epoch = WallClock::now();
  for (Instant next_report; !plant.finished();) {
    const Instant now = plant.next_step();
    std::this_thread::sleep_until(epoch + now.time_since_epoch());
    dds.pass_commands(link, now);
    link.step([&](plant::Port port, e2e::Bytes frame) { dds.transmit(port, frame); });
    if (now < next_report && !plant.finished()) continue;
    next_report = now + report_period;
    const e2e::LinkReport commands = link.command_report();
    const PlantNews news{plant.outcome(), commands.accepted, commands.faults};
    if (send(reports, &news, sizeof(news), MSG_NOSIGNAL) < 0) return;
  }
}

Result<> run_plant(const plant::Scenario& scenario, LinkTopics topics, int domain, int reports) {
  // Below the ECU's tasks, as if on another host, but above whatever else runs on this one.
  constexpr int priority = fifo_priority::highest_task / 2;
  for (LinkTopic& topic : topics) topic.used = true;  // Other programs may listen too.
  plant::Plant plant(scenario);
  PlantLink link(scenario, topics, plant);
  set_own_priority(priority);
  const auto participant = dds::Participant::join(domain);
  if (!participant) return fail(participant.error());
  DdsTopics dds(topics);
  return dds.connect(**participant).map([&] { simulate(plant, link, dds, reports); });
}

}  // namespace

Result<std::unique_ptr<PlantProcess>> PlantProcess::start(const plant::Scenario& scenario,
                                                          const model::Table& table, int domain) {
  const Result<LinkTopics> topics = link_topics(table);
  if (!topics) return fail(topics.error());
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
  const Result<> ran = run_plant(scenario, *topics, domain, childs_end.get());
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
  return read(reports_.get(), &news_, sizeof(news_)) == sizeof(news_) && !news_.outcome.finished;
}

e2e::LinkReport PlantProcess::command_report() const {
  return {command_topic, news_.commands_accepted, news_.command_faults};
}

}  // namespace takt::rig
