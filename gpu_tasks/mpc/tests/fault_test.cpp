#include <numbers>

#include "gpu_tasks/mpc/tests/fixture.hpp"

namespace takt::mpc {
namespace {

TEST_P(Mpc, AnInputThatIsNotFiniteFailsSafelyAndLeavesNoTrace) {
  for (const char* model : {"car", "rigid_body"}) {
    MpcConfig config = shipped(model);
    config.starts = 3;
    const Case good = make_case(config, 1);
    const Vector fresh = copy(make(config).step(good.input()).controls);
    MpcController controller = make(config);
    for (const double poison : {std::nan(""), HUGE_VAL, -HUGE_VAL, 1e300}) {
      for (int place = 0; place < 4; ++place) {
        Vector inputs[] = {good.x0, good.reference, fresh, config.u_ref};
        inputs[place].back() = poison;
        const MpcInput bad{inputs[0], inputs[1], inputs[2], inputs[3]};
        const MpcSolution& solution = controller.step(bad);
        EXPECT_EQ(solution.status, MpcStatus::invalid_input) << model << place << poison;
        EXPECT_TRUE(within_bounds(config, solution.controls));
        EXPECT_FALSE(controller.check(bad));
        EXPECT_EQ(copy(controller.step(good.input()).controls), fresh);
      }
    }
  }
}

TEST_P(Mpc, AFailureAnswersWithTheLastPlanMovedOn) {
  const MpcConfig config = shipped("bicycle");
  MpcController controller = make(config);
  const Vector plan = copy(controller.step(make_case(config, 1).input()).controls);
  EXPECT_EQ(copy(controller.step({}).control), (Vector{plan[2], plan[3]}));
}

TEST_P(Mpc, WholeTurnsAndMapCoordinatesChangeNothing) {
  for (const std::string model : benchmark_models) {
    MpcController controller = make(shipped(model));
    const std::size_t nx = controller.config().q.size();
    const std::size_t heading = nx == 4 ? 2 : 5;
    const auto control = [&](const Case& problem) {
      controller.reset();
      return copy(controller.step(problem.input()).control);
    };
    for (unsigned seed = 0; seed < 20; ++seed) {
      const Case problem = make_case(controller.config(), seed, 0.05 * seed);
      Case turned_state = problem, turned_rows = problem, far = problem;
      turned_state.x0[heading] += 2 * std::numbers::pi;
      for (std::size_t row = 0; row < 16; ++row) {
        turned_rows.reference[row * nx + heading] += (row % 3) * 2 * std::numbers::pi;
      }
      for (Vector* rows : {&far.x0, &far.reference}) {
        for (std::size_t at = 0; at < rows->size(); at += nx) {
          (*rows)[at] += 388096;
          (*rows)[at + 1] += 3948996;
        }
      }
      const Vector expected = control(problem);
      for (const Case* same : {&turned_state, &turned_rows, &far}) {
        const Vector got = control(*same);
        for (std::size_t m = 0; m < got.size(); ++m) EXPECT_NEAR(got[m], expected[m], 1e-3) << seed;
        EXPECT_NEAR(controller.solution().states[1], same->x0[1], 1e-6);
        EXPECT_NEAR(controller.solution().states[heading], same->x0[heading], 1e-6);
      }
    }
  }
}

TEST_P(Mpc, SingularStatesReturnWithinTheIterationCap) {
  const struct {
    const char* model;
    int state;
    double value;
  } hazards[] = {{"rigid_body", 4, std::numbers::pi / 2},
                 {"rigid_body", 6, 1e30},
                 {"bicycle", 3, 1e30},
                 {"bicycle", 3, 1e12},
                 {"bicycle", 3, 0},
                 {"car", 3, 0}};
  for (const auto& [model, state, value] : hazards) {
    MpcConfig config = shipped(model);
    config.max_iterations = 7;
    config.starts = 4;
    Case problem = make_case(config, 4);
    problem.x0[state] = value;
    MpcController controller = make(config);
    const MpcSolution& solution = controller.step(problem.input());
    EXPECT_LE(solution.iterations, 7);
    EXPECT_TRUE(within_bounds(config, solution.controls)) << model << value;
    EXPECT_TRUE(value != 0 || solution.usable());
    EXPECT_TRUE(value != 1e30 || solution.status == MpcStatus::diverged);
  }
}

TEST_P(Mpc, ASolveCutShortIsNoWorseThanItsGuessAndItsStatesAreItsRollout) {
  for (const char* model : benchmark_models) {
    MpcConfig config = shipped(model);
    const Case problem = make_case(config, 5, 0.8);
    const Vector good = copy(make(config).step(problem.input()).controls);
    Vector resting;
    for (std::size_t i = 0; i < good.size(); ++i)
      resting.push_back(config.u_ref[i % config.r.size()]);
    for (const int cap : {0, 1, 2, 3}) {
      for (const Vector& guess : {resting, good}) {
        config.max_iterations = cap;
        MpcController controller = make(config);
        const MpcSolution& solution = controller.step({problem.x0, problem.reference, guess});
        EXPECT_TRUE(solution.usable());
        EXPECT_LE(solution.iterations, cap);
        EXPECT_LE(oracle::cost(config, problem.x0, problem.reference, solution.controls),
                  oracle::cost(config, problem.x0, problem.reference, guess) * (1 + 1e-5));
        const Vector states = oracle::rollout(config, problem.x0, solution.controls);
        for (std::size_t i = 0; i < states.size(); ++i) {
          ASSERT_NEAR(solution.states[i], states[i], 1e-4);
        }
      }
    }
  }
}

TEST_P(Mpc, OneBadMemberOfABatchLeavesTheOthersUnchanged) {
  const MpcConfig config = shipped("rigid_body");
  Vector states, references;
  for (unsigned seed = 0; seed < 4; ++seed) {
    const Case problem = make_case(config, seed);
    states.insert(states.end(), problem.x0.begin(), problem.x0.end());
    references.insert(references.end(), problem.reference.begin(), problem.reference.end());
  }
  MpcBatch clean = MpcBatch::create(config, 4, GetParam()).value();
  MpcBatch spoilt = MpcBatch::create(config, 5, GetParam()).value();
  const auto expected = clean.solve(states, references).value();
  states[12] = NAN;
  states[30] = 1e30;
  const auto got = spoilt.solve(states, references).value();
  EXPECT_EQ(got[1].status, MpcStatus::invalid_input);
  EXPECT_EQ(got[2].status, MpcStatus::diverged);
  EXPECT_TRUE(within_bounds(config, got[1].controls));
  for (const int i : {0, 3}) {
    EXPECT_EQ(got[i].status, MpcStatus::converged);
    EXPECT_EQ(copy(got[i].controls), copy(expected[i].controls));
  }
  references.pop_back();
  EXPECT_TRUE(testing::contains(spoilt.solve(states, references).error().text(),
                                "expected 4 references of 15 or 16 rows of 12"));
}

TEST_P(Mpc, AWrongShapeNamesWhatWasExpected) {
  MpcController controller = make(shipped("bicycle"));
  const Case problem = make_case(controller.config(), 1);
  const Vector three(3), widths(32);
  const std::pair<MpcInput, const char*> inputs[] = {
      {{three, problem.reference}, "state: expected 4 numbers, but got 3"},
      {{problem.x0, three}, "reference: expected 15 or 16 rows of 4 numbers"},
      {{problem.x0, problem.reference, three}, "guess: expected 15 rows of 2 numbers"},
      {{problem.x0, problem.reference, {}, three}, "applied: expected 2 numbers"},
      {{problem.x0, problem.reference, {}, {}, widths}, "corridor: the configuration gives it no"},
      {{problem.x0, problem.reference, {}, {}, {}, -1}, "elapsed: expected a time"},
  };
  for (const auto& [input, message] : inputs) {
    EXPECT_EQ(controller.step(input).status, MpcStatus::invalid_input);
    EXPECT_TRUE(testing::contains(controller.check(input).error().text(), message));
  }
  EXPECT_TRUE(controller.check(problem.input()));
}

TEST_P(Mpc, BoundsThatAreNoFloatsHoldExactly) {
  MpcConfig config = shipped("bicycle");
  config.u_min = {-0.01, 0.7};
  config.u_max = {0.1, 0.7};
  EXPECT_TRUE(within_bounds(config, make(config).step(make_case(config, 1, 2).input()).controls));
}

}  // namespace
}  // namespace takt::mpc
