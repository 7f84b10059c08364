#include "scheduler/executive/channel.hpp"

#include <algorithm>
#include <cstring>

namespace takt::executive {

Channel::Channel(const ChannelSpec& spec, std::size_t index, BufferCount count, PortMemory& memory)
    : spec_(spec), index_(index), memory_(memory), buffers_(count.total()) {
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    Buffer& buffer = buffers_[i];
    buffer.index = i;
    buffer.free_list = i < count.written ? &free_ : &free_reserved_;
    buffer.free_list->push_back(&buffer);
    if (i < count.written) continue;
    loan(buffer);
    commit(buffer);
  }
  if (spec.initial.empty()) return;
  BufferHold initial = take_reserved_buffer();
  std::memcpy(initial.get()->data, spec.initial.data(), spec.initial.size());
  publish(std::move(initial), Instant(), Instant(), Validity::valid);
}

void Channel::keep(std::size_t depth) { ring_.resize(std::max(ring_.size(), depth)); }

BufferHold Channel::take(std::vector<Buffer*>& free_list) noexcept {
  TAKT_ASSERT(!free_list.empty());
  BufferHold hold(free_list.back());
  free_list.pop_back();
  return hold;
}

void Channel::publish(BufferHold buffer, Instant time, Instant captured,
                      Validity validity) noexcept {
  HeldSample& newest = ring_[published_++ % ring_.size()];
  newest.sample = {buffer.get()->data, time, captured, validity};
  newest.hold = std::move(buffer);
  if (validity == Validity::valid) last_good_ = newest;
}

void Channel::hold_last_good(Instant time) noexcept {
  if (spec_.actuator || last_good_.hold.get() == nullptr) return;
  publish(last_good_.hold, time, last_good_.sample.captured, Validity::held);
}

const HeldSample& Channel::recent(std::size_t age) const noexcept {
  return ring_[(published_ + ring_.size() - 1 - age) % ring_.size()];
}

}  // namespace takt::executive
