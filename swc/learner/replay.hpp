#pragma once

#include <random>
#include <span>
#include <takt/sample.hpp>
#include <vector>

#include "gpu_tasks/network/actor_critic.hpp"
#include "swc/messages/learning.hpp"

namespace takt::swc::learner {

/// The newest transitions between control cycles in which the controller really drove the car.
class Replay {
 public:
  Replay() = default;
  Replay(std::size_t capacity, std::uint64_t seed) : transitions_(capacity), random_(seed) {}

  /// Adds those that it has not seen before.
  void collect(History<Experience> cycles, History<Command> commands) noexcept;
  /// Uniformly, with replacement. There must be at least one.
  void draw(std::span<network::Transition> batch) noexcept;
  [[nodiscard]] std::size_t size() const noexcept { return std::min(added_, transitions_.size()); }

 private:
  std::vector<network::Transition> transitions_;
  std::size_t added_ = 0;
  Instant newest_ = Instant::min();
  std::mt19937_64 random_;
};

}  // namespace takt::swc::learner
