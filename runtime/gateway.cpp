#include "runtime/gateway.hpp"

#include <fmt/core.h>

#include <thread>

#include "platform/core/log.hpp"

namespace takt::runtime {

Result<std::unique_ptr<Gateway>> Gateway::open(Ecu& ecu, int domain, bool fifo, Tap tap) {
  std::unique_ptr<Gateway> gateway(new Gateway);
  gateway->tap_ = std::move(tap);
  if (ecu.outside().empty()) return gateway;

  Result<> ready;
  const auto start = [&](const char* name, int priority, void (Gateway::*loop)()) {
    return Thread::start(name, [self = gateway.get(), loop] { (self->*loop)(); })
        .map([&](std::unique_ptr<Thread> thread) {
          if (fifo) thread->set_priority(priority);
          gateway->threads_.push_back(std::move(thread));
        });
  };
  // Cyclone's threads inherit from this one, which leaves the caller's scheduling as it is.
  std::thread([&] {
    if (fifo) set_own_priority(fifo_priority::gateway - 1);
    ready = gateway->connect(ecu, domain);
  }).join();
  return ready
      .and_then([&] { return start("takt-send", fifo_priority::gateway, &Gateway::send_loop); })
      .and_then(
          [&] { return start("takt-receive", fifo_priority::gateway - 1, &Gateway::receive_loop); })
      .map([&] { return std::move(gateway); });
}

Result<> Gateway::connect(Ecu& ecu, int domain) {
  auto participant = dds::Participant::join(domain);
  if (!participant) return fail(participant.error());
  participant_ = std::move(*participant);
  for (const OutsideChannel& port : ecu.outside()) {
    Result<> connected;
    if (port.direction == model::Direction::input) {
      Incoming& input = incoming_.emplace_back();
      input.port = &port;
      input.inlet = &ecu.dispatcher().inlet(port.channel);
      connected = participant_
                      ->reader(port.topic, *port.type, executive::Inlet::depth,
                               [this] { inputs_ready_.post(); })
                      .map([&](dds::Reader* reader) { input.reader = reader; });
    } else {
      Outgoing& output = outgoing_[port.channel];
      output.outlet = &ecu.dispatcher().outlet(port.channel);
      connected = participant_->writer(port.topic, *port.type).map([&](dds::Writer* writer) {
        output.topics.emplace_back(&port, writer);
      });
    }
    if (!connected) return fail(port.where, connected.error().all().front().message);
  }
  return {};
}

Gateway::~Gateway() {
  stopping_ = true;
  for (Semaphore* wait : {&admitting_, &inputs_ready_, &outputs_ready_}) wait->post();
  for (const auto& thread : threads_) thread->join();
}

void Gateway::admit(std::function<Instant()> clock) {
  clock_ = std::move(clock);
  admitting_.post();
}

void Gateway::send_loop() {
  for (outputs_ready_.wait(); !stopping_; outputs_ready_.wait()) {
    for (const auto& entry : outgoing_) {
      const Outgoing& output = entry.second;
      output.outlet->deliver([&](const RawSample& sample) {
        for (const auto& [port, writer] : output.topics) {
          writer->write(sample.data);
          if (tap_) tap_(*port, sample);
        }
      });
    }
  }
}

void Gateway::receive_loop() {
  constexpr Duration retry = std::chrono::microseconds(500);
  admitting_.wait();
  while (!stopping_) {
    bool drained = true;
    for (Incoming& input : incoming_) drained = receive(input) && drained;
    if (drained) {
      inputs_ready_.wait();
    } else {
      inputs_ready_.wait_until(WallClock::now() + retry);
    }
  }
}

bool Gateway::receive(Incoming& input) {
  // Bounded, so that a flood of bad samples on one topic cannot starve the others.
  for (std::size_t taken = 0; taken <= executive::Inlet::depth; ++taken) {
    void* buffer = input.inlet->loan();
    if (buffer == nullptr) break;
    const dds::Reader::Taken outcome = input.reader->take(buffer);
    if (outcome == dds::Reader::Taken::nothing) return true;
    if (outcome == dds::Reader::Taken::other_layout) {
      input.other_layout = true;
    } else if (const Field* bad = input.inlet->send(clock_())) {
      input.implausible = bad;
    }
  }
  return false;
}

void Gateway::log_problems() {
  for (Incoming& input : incoming_) {
    const Field* field = input.implausible;
    if (input.logged || (field == nullptr && !input.other_layout)) continue;
    input.logged = true;
    log::warning(fmt::format("samples on topic {} are dropped: {}", input.port->topic,
                             field != nullptr
                                 ? field->name + " is NaN or out of range"
                                 : "their writer has other fields for " + input.port->type->name));
  }
}

}  // namespace takt::runtime
