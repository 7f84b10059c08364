#include "scheduler/executive/dispatcher.hpp"

namespace takt::executive {

Dispatcher::Dispatcher(const Schedule& schedule, PortMemory& memory) : schedule_(schedule) {
  const std::vector<BufferCount> counts = count_buffers(schedule);
  for (std::size_t i = 0; i < schedule.channels.size(); ++i) {
    Channel& channel = channels_.emplace_back(schedule.channels[i], i, counts[i], memory);
    if (channel.spec().from_outside) inlets_.try_emplace(i, channel);
    if (channel.spec().to_outside) outlets_.try_emplace(i, channel);
  }
  for (const TaskSpec& task : schedule.tasks) {
    agenda_.push({Instant(task.offset), true, tasks_.size()});
    tasks_.emplace_back(task, schedule.overhead, channels_, events_);
  }
  starting_.reserve(tasks_.size());
}

Instant Dispatcher::next_instant() const noexcept {
  return agenda_.empty() ? never : agenda_.top().time;
}

void Dispatcher::admit_inputs(Instant time) noexcept {
  for (auto& [channel, inlet] : inlets_) inlet.admit(time);
}

void Dispatcher::advance(Instant now, Host& host) noexcept {
  const Instant first = next_instant();
  bool stalled = false;
  starting_.clear();
  while (next_instant() <= now) {
    const auto [time, is_release, index] = agenda_.top();
    agenda_.pop();
    Task& task = tasks_[index];
    const TaskSpec& spec = task.spec();
    if (is_release) {
      admit_inputs(time);
      if (task.release(time, now)) starting_.push_back(index);
      stalled = stalled || time + spec.deadline <= now;
      agenda_.push({time + spec.deadline, false, index});
    } else {
      task.judge(time);
      agenda_.push({time - spec.deadline + spec.period, true, index});
    }
  }
  admit_inputs(now);
  if (stalled) {
    host_stalls_.increment();
    events_.push({.time = now, .failure = {Fault::Kind::host_stall}, .stall = now - first});
  }

  // Only now, so that after a stall nothing but the newest sample leaves.
  bool offered = false;
  for (auto& [channel, outlet] : outlets_) offered = outlet.offer() || offered;
  if (offered) host.outputs_ready();
  for (const std::size_t index : starting_) host.start_job(index);
}

}  // namespace takt::executive
