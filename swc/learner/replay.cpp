#include "swc/learner/replay.hpp"

#include <algorithm>
#include <cmath>

namespace takt::swc::learner {
namespace {

static_assert(Features::count <= network::max_inputs);

/// Inputs are scaled to about 1. One that is far beyond that would drown the rest of its batch.
constexpr float max_magnitude = 50;
constexpr float max_cost = 10;

bool ordinary(float value) { return std::abs(value) <= max_magnitude; }

bool planned(Sample<Experience> cycle) {
  return cycle.validity() == Validity::valid && cycle->valid &&
         std::ranges::all_of(cycle->features.values, ordinary) &&
         ordinary(cycle->steering_rad / steering_scale_rad) &&
         ordinary(cycle->accel_mps2 / accel_scale_mps2);
}

/// Whether there were commands in (from, to], and all of them were the controller's.
bool obeyed(History<Command> commands, Instant from, Instant to) {
  bool any = false;
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const Sample<Command> command = commands[i];
    if (command.time() <= from || command.time() > to) continue;
    if (command.validity() != Validity::valid || command->mode != Mode::normal ||
        command->emergency_braking) {
      return false;
    }
    any = true;
  }
  return any;
}

float tracking_cost(const Features& features) {
  const auto square = [&](std::size_t i) { return features.values[i] * features.values[i]; };
  return std::min(square(Features::lateral_error) + 0.25F * square(Features::heading_error) +
                      0.25F * square(Features::speed_error),
                  max_cost);
}

network::Transition transition_of(const Experience& from, const Experience& to) {
  network::Transition transition{
      .action = {from.steering_rad / steering_scale_rad, from.accel_mps2 / accel_scale_mps2},
      .cost = tracking_cost(to.features)};
  std::ranges::copy(from.features.values, transition.state.begin());
  std::ranges::copy(to.features.values, transition.next_state.begin());
  return transition;
}

}  // namespace

void Replay::collect(History<Experience> cycles, History<Command> commands) noexcept {
  for (std::size_t i = 1; i < cycles.size(); ++i) {
    const Sample<Experience> from = cycles[i - 1];
    const Sample<Experience> to = cycles[i];
    if (to.time() <= newest_) continue;
    newest_ = to.time();
    if (planned(from) && planned(to) && obeyed(commands, from.time(), to.time())) {
      transitions_[added_++ % transitions_.size()] = transition_of(*from, *to);
    }
  }
}

void Replay::draw(std::span<network::Transition> batch) noexcept {
  for (network::Transition& transition : batch) transition = transitions_[random_() % size()];
}

}  // namespace takt::swc::learner
