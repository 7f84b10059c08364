#include "gpu_tasks/mpc/tests/fixture.hpp"
#include "platform/testing/allocation_guard.hpp"

namespace takt::mpc {

INSTANTIATE_TEST_SUITE_P(On, Mpc, ::testing::Values(Device::cpu, Device::cuda),
                         [](const auto& run) { return run.param == Device::cpu ? "cpu" : "cuda"; });

namespace {

void expect_known_optima(MpcController controller, const std::filesystem::path& path) {
  const MpcConfig& config = controller.config();
  const std::vector<Case> cases = load_cases(path, config).value();
  std::size_t close = 0;
  for (const Case& problem : cases) {
    controller.reset();
    const auto controls = controller.step(problem.input()).controls;
    const double cost = oracle::cost(config, problem.x0, problem.reference, controls);
    const double gap = cost / problem.optimal_cost.value_or(0) - 1;
    EXPECT_TRUE(within_bounds(config, controls)) << problem.id;
    EXPECT_LT(gap, 0.01) << problem.id;
    EXPECT_GT(gap, -1e-5) << problem.id << ": this is not the problem that IPOPT solved";
    close += gap < 1e-3 ? 1 : 0;
  }
  EXPECT_GE(100 * close, 99 * cases.size());
}

TEST_P(Mpc, ReachesTheOptimaOfTheShippedCases) {
  for (const std::string model : benchmark_models) {
    for (const int starts : {1, 32}) {
      MpcConfig config = shipped(model);
      config.starts = starts;
      expect_known_optima(make(config), testing::source_path("config/mpc/" + model + ".jsonl"));
    }
  }
}

TEST_P(Mpc, ReachesTheOptimaOfTheReferenceCases) {
  for (const std::string model : benchmark_models) {
    const auto path = testing::reference_path("mpc/" + model + ".jsonl");
    if (path) expect_known_optima(make(shipped(model)), *path);
  }
}

TEST_P(Mpc, MoreStartsLeaveALocalMinimum) {
  MpcConfig config = shipped("bicycle");  // At rest beside its goal, no one control helps the car.
  const Vector state{0, 1, 0, 0}, reference(64);
  const double stuck = make(config).step({state, reference}).cost;
  EXPECT_EQ(stuck, 1600) << "the first start converges at once, so the others are left out";
  config.easy_iterations = 0;
  config.starts = 16;
  EXPECT_LT(make(config).step({state, reference}).cost, 0.8 * stuck);
}

TEST_P(Mpc, SolvesEveryHorizon) {
  for (const char* model : benchmark_models) {
    for (const int horizon : {1, 2, 50}) {
      MpcConfig config = shipped(model);
      config.horizon = horizon;
      const Case problem = make_case(config, horizon);
      MpcController controller = make(config);
      const MpcSolution& solution = controller.step(problem.input());
      EXPECT_EQ(solution.status, MpcStatus::converged) << model << horizon;
      EXPECT_NEAR(oracle::cost(config, problem.x0, problem.reference, solution.controls),
                  solution.cost, 2e-3 * solution.cost);
    }
  }
}

TEST_P(Mpc, TakesAReferenceWithoutItsFirstRow) {
  const MpcConfig config = shipped("bicycle");
  const Case problem = make_case(config, 1);
  const Vector whole = copy(make(config).step(problem.input()).controls);
  const Vector cut =
      copy(make(config).step({problem.x0, std::span(problem.reference).subspan(4)}).controls);
  EXPECT_NEAR(cut[0], whole[0], 1e-3);
  EXPECT_NEAR(cut[1], whole[1], 1e-2);
}

TEST_P(Mpc, RepeatsBitForBitAndAllocatesNothing) {
  for (const char* model : {"car", "rigid_body"}) {
    MpcConfig config = shipped(model);
    config.starts = 5;
    const Case problem = make_case(config, 2);
    const Vector guess(config.horizon * config.r.size(), 0.1);
    const MpcInput input{.state = problem.x0, .reference = problem.reference, .guess = guess};
    MpcController controller = make(config);
    Vector first;
    for (int run = 0; run < 10; ++run) {
      {
        const testing::AllocationGuard guard;
        controller.reset();
        for (int step = 0; step < 3; ++step) controller.step(input);
        EXPECT_EQ(guard.allocations(), 0);
      }
      if (run == 0) first = copy(controller.solution().controls);
      EXPECT_EQ(copy(controller.solution().controls), first);
    }
  }
}

TEST_P(Mpc, WarmStepsEndNearTheConvergedCostInFewerIterations) {
  for (const char* model : benchmark_models) {
    const MpcConfig config = shipped(model);
    MpcConfig whole_run = config;
    whole_run.horizon = 2 * config.horizon;
    const Case run = make_case(whole_run, 3);
    const std::size_t nx = config.q.size();
    MpcController warm = make(config), cold = make(config);
    Vector state = run.x0;
    int iterations_saved = 0;
    for (int step = 0; step < 6; ++step) {
      const MpcInput input{state, std::span(run.reference).subspan(step * nx, 16 * nx)};
      cold.reset();
      const MpcSolution& converged = cold.step(input);
      const MpcSolution& solution = warm.step(input);
      EXPECT_LT(solution.cost, 1.01 * converged.cost) << model << step;
      iterations_saved += converged.iterations - solution.iterations;
      state = oracle::advance(config, state, solution.control.data(), config.dt_s);
    }
    EXPECT_GT(iterations_saved, 0) << model;
  }
}

TEST_P(Mpc, ABatchEqualsSingleSolvesAndAllocatesNothing) {
  const MpcConfig config = shipped("rigid_body");
  const Case kinds[] = {make_case(config, 1, 0.05), make_case(config, 2),
                        make_case(config, 3, 1.5)};
  constexpr int count = 520;  // More than one part.
  Vector states, references;
  for (int i = 0; i < count; ++i) {
    states.insert(states.end(), kinds[i % 3].x0.begin(), kinds[i % 3].x0.end());
    references.insert(references.end(), kinds[i % 3].reference.begin(),
                      kinds[i % 3].reference.end());
  }
  MpcBatch batch = MpcBatch::create(config, count, GetParam()).value();
  std::span<const MpcSolution> solutions;
  {
    const testing::AllocationGuard guard;
    solutions = batch.solve(states, references).value();
    EXPECT_EQ(guard.allocations(), 0);
  }
  ASSERT_EQ(solutions.size(), count);
  for (int kind = 0; kind < 3; ++kind) {
    const Vector alone = copy(make(config).step(kinds[kind].input()).controls);
    for (int i = kind; i < count; i += 3) ASSERT_EQ(copy(solutions[i].controls), alone) << i;
  }
}

}  // namespace
}  // namespace takt::mpc
