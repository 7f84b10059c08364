#include "swc/learner/learner.hpp"

#include <algorithm>
#include <cmath>

namespace takt::swc {
namespace {

// A period of 100 ms holds 10 cycles and 50 commands. The rest overlaps with the last release.
constexpr std::size_t latched_cycles = 16;
constexpr std::size_t latched_commands = 64;

bool sound(const network::Update& update) {
  return std::isfinite(update.losses.actor) && std::isfinite(update.losses.critic) &&
         std::all_of(update.actor.begin(), update.actor.begin() + actor_shape.parameter_count(),
                     [](float weight) { return std::abs(weight) <= ActorWeights::limit; });
}

}  // namespace

void Learner::describe(Component<Learner>& c) {
  c.parameter("BatchSize", &Learner::batch_size_).range(network::tile_size, network::max_batch);
  c.parameter("ReplaySize", &Learner::replay_size_).range(network::max_batch, 1 << 20);
  c.parameter("Seed", &Learner::seed_);
  c.parameter("LearningRate", &Learner::learning_rate_).range(0, 1);
  c.parameter("Discount", &Learner::discount_).range(0, 0.999);

  const auto cycles = c.input<Experience>("Experience").last(latched_cycles);
  const auto commands = c.input<Command>("Command").last(latched_commands);
  const auto actor = c.output<ActorWeights>("Actor");
  c.runnable<&Learner::learn>("Learn").reads(cycles, commands).writes(actor).gpu().without_twin();
}

Result<> Learner::init(const Setup& setup) {
  if (batch_size_ % network::tile_size != 0) {
    return fail("BatchSize is " + std::to_string(batch_size_) + "; it must be a multiple of " +
                std::to_string(network::tile_size));
  }
  replay_ = learner::Replay(replay_size_, seed_);
  return trainer_.init({.inputs = actor_shape.inputs,
                        .actions = actor_shape.outputs / 2,
                        .batch_size = batch_size_,
                        .discount = discount_},
                       setup.lane);
}

void Learner::learn(Tick /*tick*/, History<Experience> cycles, History<Command> commands,
                    ActorWeights& actor) noexcept {
  replay_.collect(cycles, commands);
  if (replay_.size() >= static_cast<std::size_t>(batch_size_)) train();
  actor = published_;
}

void Learner::train() noexcept {
  if (steps_ == 0 && !trainer_.restart(seed_)) return;
  network::Batch& batch = trainer_.batch();
  batch.step_size = network::adam_step_size(learning_rate_, ++steps_);
  replay_.draw(std::span(batch.transitions).first(batch_size_));
  const network::Update* update = trainer_.step();
  if (update == nullptr || !sound(*update)) {
    reset();
    return;
  }
  published_.updates = steps_;
  std::copy_n(update->actor.begin(), published_.parameters.size(), published_.parameters.begin());
}

}  // namespace takt::swc
