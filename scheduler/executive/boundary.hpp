#pragma once

#include <array>
#include <vector>

#include "platform/core/spsc_queue.hpp"
#include "scheduler/executive/channel.hpp"

/// Where samples pass between the dispatcher and the gateway, without locks or copies.
namespace takt::executive {

class Inlet {
 public:
  /// Samples that can arrive between two rounds of the dispatcher.
  static constexpr std::size_t depth = 4;

  explicit Inlet(Channel& channel);

  /// Gateway. A buffer to fill, which is not cleared; null until the dispatcher has caught up.
  void* loan() noexcept;
  /// Gateway. Passes on what was loaned, or returns the field for which it is refused.
  const Field* send(Instant arrival) noexcept;

  /// Dispatcher. Publishes all that arrived at or before `time`.
  void admit(Instant time) noexcept;

 private:
  struct Arrival {
    Buffer* buffer;
    Instant time;
  };

  Channel& channel_;
  SpscQueue<Buffer*> empty_{depth};
  SpscQueue<Arrival> filled_{depth};
  std::array<BufferHold, depth> lent_;  ///< Dispatcher's. Buffers come back in this order.
  std::size_t admitted_ = 0;            ///< Dispatcher's.
  Buffer* loaned_ = nullptr;            ///< Gateway's.
};

class Outlet {
 public:
  static constexpr std::size_t depth = 4;

  explicit Outlet(const Channel& channel) : channel_(channel) {}

  /// Dispatcher. Offers the newest sample, if there is a new one and room for it.
  bool offer() noexcept;

  /// Gateway. Calls `send` with the newest sample on offer, if any, and drops older ones: a late
  /// command is worth less than the next.
  template <class Send>
  void deliver(const Send& send) {
    while (const RawSample* front = offered_.front()) {
      const RawSample sample = *front;
      offered_.pop();
      if (offered_.front() == nullptr) send(sample);
      done_.fetch_add(1, std::memory_order_release);
    }
  }

 private:
  const Channel& channel_;
  SpscQueue<RawSample> offered_{depth};
  std::atomic<std::size_t> done_{0};    ///< Samples that the gateway no longer reads.
  std::array<BufferHold, depth> lent_;  ///< The rest is the dispatcher's.
  std::size_t offers_ = 0;
  std::size_t seen_ = 0;
};

}  // namespace takt::executive
