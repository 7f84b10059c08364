#pragma once

#include <takt/component.hpp>

#include "swc/learner/replay.hpp"
#include "swc/learner/trainer.hpp"
#include "swc/messages/learning.hpp"

namespace takt::swc {

/// Trains an actor and a critic on the car's own driving, one step at each release.
class Learner {
 public:
  static void describe(Component<Learner>& c);

  Result<> init(const Setup& setup);
  void learn(Tick tick, History<Experience> cycles, History<Command> commands,
             ActorWeights& actor) noexcept;
  /// Starts again from random weights. The transitions stay.
  void reset() noexcept { steps_ = 0; }

 private:
  void train() noexcept;

  int batch_size_ = 128;
  int replay_size_ = 8192;
  int seed_ = 1;
  float learning_rate_ = 1e-3F;
  float discount_ = network::Training{}.discount;

  learner::Replay replay_;
  learner::Trainer trainer_;
  std::uint32_t steps_ = 0;  ///< Since the last start.
  ActorWeights published_;
};

}  // namespace takt::swc
