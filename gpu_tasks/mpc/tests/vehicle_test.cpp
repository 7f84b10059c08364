#include <deque>

#include "gpu_tasks/mpc/tests/fixture.hpp"

namespace takt::mpc {
namespace {

/// Along the x axis at 10 m/s, from `x`.
Vector straight_road(const MpcConfig& config, double x = 0) {
  Vector reference(config.q.size() * (config.horizon + 1));
  for (int k = 0; k <= config.horizon; ++k) {
    reference[k * config.q.size()] = x + 10 * k * config.dt_s;
    reference[k * config.q.size() + 3] = 10;
  }
  return reference;
}

double largest(std::span<const double> rows, std::size_t column, std::size_t width) {
  double most = -HUGE_VAL;
  for (std::size_t at = column; at < rows.size(); at += width) most = std::max(most, rows[at]);
  return most;
}

/// The solver reports the documented cost, and no single control can lower it.
void expect_minimum(MpcController controller, const Case& problem) {
  const MpcConfig& config = controller.config();
  const MpcSolution& solution = controller.step(problem.input());
  const double cost = oracle::cost(config, problem.x0, problem.reference, solution.controls);
  EXPECT_EQ(solution.status, MpcStatus::converged);
  EXPECT_NEAR(solution.cost, cost, 1e-3 * cost);
  for (std::size_t i = 0; i < 2 * solution.controls.size(); ++i) {
    Vector moved = copy(solution.controls);
    moved[i / 2] += i % 2 == 0 ? 3e-3 : -3e-3;
    if (!within_bounds(config, moved)) continue;
    EXPECT_GT(oracle::cost(config, problem.x0, problem.reference, moved), cost * (1 - 2e-5)) << i;
  }
}

TEST_P(Mpc, MinimisesRateCosts) {
  for (const char* model : {"bicycle", "car", "rigid_body"}) {
    MpcConfig config = shipped(model);
    config.delay_s = 0;
    config.max_iterations = 100;
    config.r_rate = {100, 2, 1, 5};
    config.r_rate.resize(config.r.size());
    expect_minimum(make(config), make_case(config, 1));
  }
}

TEST_P(Mpc, HoldsRateLimitsWithinAPlanAndBetweenSteps) {
  MpcConfig config = shipped("bicycle");
  config.u_rate_max = {0.4, 5};
  config.period_s = 0.02;
  MpcController controller = make(config);
  const Vector reference = straight_road(config), state{0, 1, 0, 9};
  Vector before{0, 0};
  for (int step = 0; step < 5; ++step) {
    const Vector applied = step == 0 ? before : Vector{};
    const auto u = controller.step({state, reference, {}, applied}).controls;
    EXPECT_NEAR(u[0], before[0] - 0.4 * 0.02, 1e-6);
    EXPECT_NEAR(u[1], before[1] + 5 * 0.02, 1e-6);
    for (std::size_t i = 2; i < u.size(); ++i) {
      EXPECT_LE(std::abs(u[i] - u[i - 2]), config.u_rate_max[i % 2] * config.dt_s + 1e-6);
    }
    EXPECT_LT(std::abs(controller.solution().states[15 * 4 + 1]), 0.3);
    before = {u[0], u[1]};
  }
}

TEST_P(Mpc, LimitsTheRateOfALaggedActuator) {
  MpcConfig config = shipped("car");
  config.u_rate_max = {0.4, HUGE_VAL};
  MpcController controller = make(config);
  const MpcSolution& solution = controller.step({Vector{0, 2, 0, 10, 0}, straight_road(config)});
  EXPECT_NEAR(solution.control[0], -0.4 * 0.12, 1e-6);
  for (int k = 0; k < config.horizon; ++k) {
    EXPECT_LE(std::abs(solution.controls[2 * k] - solution.states[5 * k + 4]), 0.4 * 0.12 + 1e-6);
  }
}

TEST_P(Mpc, KeepsSoftStateBounds) {
  MpcConfig config = shipped("bicycle");
  config.x_max = {1012, HUGE_VAL, HUGE_VAL, 9};
  config.x_weight = {1e4, 0, 0, 1e4};
  const Case problem{.x0 = {1000, 0.2, 0, 8}, .reference = straight_road(config, 1000)};
  MpcController controller = make(config);
  const auto states = controller.step(problem.input()).states;
  EXPECT_NEAR(largest(states, 0, 4), 1012, 0.1);
  EXPECT_NEAR(largest(states, 3, 4), 9, 0.1);
  expect_minimum(make(config), problem);
}

TEST_P(Mpc, StaysInTheCorridor) {
  MpcConfig config = shipped("bicycle");
  config.q = config.p = {0.1, 0.1, 1, 1};
  config.r = {300, 1};
  const Vector reference = straight_road(config), state{0, 0, 0.15, 10};
  EXPECT_GT(largest(make(config).step({state, reference}).states, 1, 4), 1);
  config.corridor = {.left_m = 0.5, .right_m = 1, .weight = 1e3};
  EXPECT_NEAR(largest(make(config).step({state, reference}).states, 1, 4), 0.5, 0.03);

  Vector narrowing;  // From the tenth row on, only the right of the lane is free.
  for (int k = 0; k < 16; ++k) narrowing.insert(narrowing.end(), {k < 10 ? 2 : -0.5, 1});
  MpcController controller = make(config);
  const auto states = controller.step({state, reference, {}, {}, narrowing}).states;
  EXPECT_NEAR(largest(states.subspan(4 * 10), 1, 4), -0.5, 0.03);

  config.corridor = {.left_m = 0.1, .right_m = 0.1, .weight = 1e3};
  expect_minimum(make(config), make_case(config, 2, 0.2));
}

TEST_P(Mpc, PredictsTheStateAtTheEndOfTheDelay) {
  MpcConfig config = shipped("bicycle");
  config.period_s = 0.02;
  config.delay_s = 0.05;
  MpcController controller = make(config);
  const Vector reference = straight_road(config), state{0, 0, 0, 10};
  EXPECT_NEAR(controller.step({state, reference}).cost, 0, 1e-6) << "the reference moves on too";
  const Vector applied[] = {{0.1, 1}, {-0.3, 2}, {0.2, -4}};
  for (const Vector& control : applied) controller.step({state, reference, {}, control});
  Vector expected = state;
  for (int i = 0; i < 3; ++i) {
    expected = oracle::advance(config, expected, applied[i].data(), i == 0 ? 0.01 : 0.02);
  }
  for (int i = 0; i < 4; ++i) EXPECT_NEAR(controller.solution().states[i], expected[i], 1e-5);
}

TEST_P(Mpc, ADelayUpsetsTheLoopUnlessItIsCompensated) {
  const auto late_error_m = [](double known_delay_s) {
    MpcConfig config = shipped("bicycle");
    config.delay_s = known_delay_s;
    MpcController controller = make(config);
    std::deque<Vector> under_way(2, Vector{0, 0});
    Vector state{0, 0.3, 0, 10};
    double error_m = 0;
    for (int step = 0; step < 40; ++step) {
      under_way.push_back(copy(controller.step({state, straight_road(config, step)}).control));
      state = oracle::advance(config, state, under_way.front().data(), config.dt_s);
      under_way.pop_front();
      if (step >= 20) error_m = std::max(error_m, std::abs(state[1]));
    }
    return error_m;
  };
  EXPECT_GT(late_error_m(0), 0.1);
  EXPECT_LT(late_error_m(0.2), 0.001);
}

TEST_P(Mpc, ShiftsThePlanByTheTimeThatHasPassed) {
  MpcConfig config = shipped("bicycle");
  const Case problem = make_case(config, 1);
  const Vector guess = copy(make(config).step(problem.input()).controls);
  config.max_iterations = 0;
  config.starts = 1;
  MpcController controller = make(config);
  controller.step({problem.x0, problem.reference, guess});
  const auto shifted = controller.step({problem.x0, problem.reference, {}, {}, {}, 0.125}).controls;
  EXPECT_NEAR(shifted[0], 0.75 * guess[2] + 0.25 * guess[4], 1e-6);
  EXPECT_EQ(shifted.back(), guess.back());
}

}  // namespace
}  // namespace takt::mpc
