#include <cmath>
#include <cstdio>
#include <numbers>
#include <takt/mpc.hpp>

#include "pendulum.hpp"

int main() {
  const takt::MpcConfig config{.model = takt::mpc_model<Pendulum>(),
                               .horizon = 50,
                               .dt_s = 0.05,
                               .q = {10, 0.1},
                               .r = {0.01},
                               .starts = 8};
  auto controller = takt::MpcController::create(config);
  if (!controller) {
    std::fputs(controller.error().text().c_str(), stderr);
    return 2;
  }

  std::vector<double> upright;
  for (int k = 0; k < config.horizon; ++k) upright.insert(upright.end(), {std::numbers::pi, 0});
  std::array state{0.1, 0.0};
  for (int step = 0; step < 150; ++step) {
    const takt::MpcSolution& solution = controller->step({.state = state, .reference = upright});
    if (!solution.usable()) return 1;
    state = {solution.states[2], solution.states[3]};  // The plan stands in for the real pendulum.
  }
  std::printf("angle %.3f rad, speed %.3f rad/s\n", state[0], state[1]);
  return std::cos(state[0]) < -0.999 ? 0 : 1;
}
