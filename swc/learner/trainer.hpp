#pragma once

#include <memory>
#include <takt/lane.hpp>

#include "gpu_tasks/network/actor_critic.hpp"

namespace takt::swc::learner {

/// Keeps the networks and trains them, on a lane or on the CPU.
class Trainer {
 public:
  Result<> init(const network::Training& training, Lane* lane);

  /// Forgets all that was learnt. It comes before the first step, and is false after a GPU error.
  [[nodiscard]] bool restart(std::uint64_t seed) noexcept;
  /// To be filled before each step.
  network::Batch& batch() noexcept { return shared_->batch; }
  /// Null after a GPU error. The update is valid until the next step.
  const network::Update* step() noexcept;

 private:
  /// What the host reads and writes. On a lane, `model` is only the one to start from.
  struct Shared {
    network::Model model;
    network::Batch batch;
    network::Update update;
  };
  struct HostMemory {
    Shared shared;
    network::Gradients gradients;
  };

  Result<> capture(Lane& lane);

  network::Training training_;
  Shared* shared_ = nullptr;
  std::unique_ptr<HostMemory> host_;  ///< Null on a lane.
  Graph* load_ = nullptr;
  Graph* train_ = nullptr;
};

}  // namespace takt::swc::learner
