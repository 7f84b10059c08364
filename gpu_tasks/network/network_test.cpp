#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <memory>
#include <random>
#include <vector>

#include "gpu_tasks/lanes/test_lane.hpp"
#include "gpu_tasks/network/backpropagation.hpp"

namespace takt::network {
namespace {

/// A system whose first state shrinks by 0.8 at each step and costs 1 + itself, so that its value
/// is known. Its first action is a noisy function of the state, and the second is a clean one.
struct Problem {
  explicit Problem(const Training& settings) : training(settings) {
    initialise(training, 7, model);
  }

  void draw() {
    std::uniform_real_distribution<float> uniform(-1, 1);
    batch.step_size = adam_step_size(learning_rate, ++steps);
    for (int s = 0; s < training.batch_size; ++s) {
      Transition& t = batch.transitions[s];
      for (int i = 0; i < training.inputs; ++i) t.state[i] = uniform(random);
      t.next_state = t.state;
      t.next_state[0] *= 0.8F;
      t.cost = 1 + t.state[0];
      t.action = {t.state[0] + uniform(random), std::abs(t.state[1])};
    }
  }
  void step() {
    draw();
    train(training, batch, model, gradients, update);
  }

  Training training;
  float learning_rate = 2e-3F;
  std::uint32_t steps = 0;
  std::mt19937 random{1};
  Model model;
  Batch batch{};
  Gradients gradients;
  Update update{};
};

/// The sum of both losses, written out sample by sample in double precision.
/// Targets and weights come from `frozen`, since no gradient flows through them.
double loss_of(const Problem& problem, const std::vector<double>& parameters,
               const std::vector<double>& frozen) {
  const Training& training = problem.training;
  const auto value = [&](const std::vector<double>& with, const std::vector<double>& state) {
    double out = 0;
    evaluate(training.critic(), &with[training.actor().parameter_count()], state.data(), &out);
    return out;
  };
  double loss = 0;
  for (int s = 0; s < training.batch_size; ++s) {
    const Transition& t = problem.batch.transitions[s];
    const std::vector<double> state(t.state.begin(), t.state.end());
    const double target =
        (1 - training.discount) * t.cost +
        training.discount * value(frozen, {t.next_state.begin(), t.next_state.end()});
    loss += std::pow(value(parameters, state) - target, 2) / 2;
    const double advantage = (value(frozen, state) - target) / (1 - training.discount);
    const double weight = std::exp(std::clamp(advantage / training.temperature, -1.0, 1.0));
    std::array<double, max_outputs> out{};
    evaluate(training.actor(), parameters.data(), state.data(), out.data());
    for (int a = 0; a < training.actions; ++a) {
      const double log_sigma = log_spread(out[training.actions + a]);
      loss += weight * (std::pow((out[a] - t.action[a]) / std::exp(log_sigma), 2) / 2 + log_sigma);
    }
  }
  return loss / training.batch_size;
}

TEST(Network, GradientsOfEveryLayerAgreeWithFiniteDifferences) {
  const auto problem = std::make_unique<Problem>(Training{5, 3, 2 * tile_size, 0.5F});
  const Training& training = problem->training;
  for (int i = 0; i < 10; ++i) problem->step();
  const std::vector<double> before(problem->model.parameters.begin(),
                                   problem->model.parameters.end());
  problem->model.mean_gradient.fill(0);
  problem->step();
  EXPECT_NEAR(problem->update.losses.actor + problem->update.losses.critic,
              loss_of(*problem, before, before), 1e-5);

  for (int l = 0; l < 2 * layer_count; ++l) {
    const bool actor = l < layer_count;
    const Layer layer = (actor ? training.actor() : training.critic()).layer(l % layer_count);
    double largest = 0;
    for (const int index : {layer.offset, layer.offset + 37, (layer.offset + layer.end()) / 2 + 3,
                            layer.biases() - 1, layer.biases(), layer.end() - 1}) {
      const int i = index + (actor ? 0 : training.actor().parameter_count());
      const auto loss_at = [&](double change) {
        std::vector<double> changed = before;
        changed[i] += change;
        return loss_of(*problem, changed, before);
      };
      const double expected = (loss_at(1e-6) - loss_at(-1e-6)) / 2e-6;
      EXPECT_NEAR(problem->model.mean_gradient[i] / (1 - adam_beta1), expected,
                  1e-6 + 1e-4 * std::abs(expected))
          << "layer " << l << ", parameter " << i;
      largest = std::max(largest, std::abs(expected));
    }
    EXPECT_GT(largest, 1e-4) << "layer " << l;
  }
}

TEST(Network, AdamMovesByTheLearningRateUnderAConstantGradient) {
  const auto model = std::make_unique<Model>();
  for (std::uint32_t step = 1; step <= 50; ++step) {
    adam(adam_step_size(0.01F, step), 3, *model, 0);
    ASSERT_NEAR(model->parameters[0], -0.01 * step, 1e-5);
  }
}

TEST(Network, LearnsTheValueTheActionsAndTheirSpread) {
  const auto problem = std::make_unique<Problem>(Training{3, 2, 64, 0.5F});
  for (int i = 0; i < 600; ++i) problem->step();
  const Training& training = problem->training;
  for (const float x : {-0.7F, 0.0F, 0.6F}) {
    const std::array state{x, -0.5F, 0.2F};
    float value = 0;
    evaluate(training.critic(), &problem->model.parameters[training.actor().parameter_count()],
             state.data(), &value);
    EXPECT_NEAR(value, 1 + x * 0.5 / (1 - 0.5 * 0.8), 0.03);
    std::array<float, 4> out{};
    evaluate(training.actor(), problem->update.actor.data(), state.data(), out.data());
    EXPECT_NEAR(out[0], x, 0.2);
    EXPECT_NEAR(out[1], 0.5, 0.06);
    EXPECT_NEAR(std::exp(log_spread(out[2])), std::sqrt(1 / 3.0), 0.1);
    EXPECT_LT(std::exp(log_spread(out[3])), 0.1);
  }
}

TEST(Network, EveryInstructionSetMultipliesAlike) {
  constexpr int rows = 11;
  constexpr int depth = 3;
  constexpr int columns = 23;
  std::vector<float> values(depth * columns);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i * 7 % 13);
  std::vector<float> expected(rows * columns);
  for (int n = 0; n < rows * columns * depth; ++n) {
    const int k = n % depth;
    const int at = n / depth;
    expected[at] += values[at / columns + k * rows] * values[k * columns + at % columns];
  }
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    std::vector<float> out(expected.size(), -1);
    multiply({rows, depth, columns, values.data(), 1, rows, values.data(), out.data()});
    EXPECT_EQ(out, expected) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

#if TAKT_WITH_CUDA
TEST(NetworkOnGpu, EachStepAgreesWithTheCpu) {
  const testing::TestLane gpu;
  if (gpu.lane() == nullptr) GTEST_SKIP() << gpu.why_not();
  Lane& lane = *gpu.lane();
  Batch* batch = *lane.pinned<Batch>();
  Model* model = *lane.pinned<Model>();
  Update* update = *lane.pinned<Update>();
  Gradients* gradients = lane.device<Gradients>()->address;
  for (const Training& training : {Training{14, 2, 128}, Training{2, 1, tile_size},
                                   Training{max_inputs, max_actions, max_batch}}) {
    const auto cpu = std::make_unique<Problem>(training);
    Graph* step = *lane.capture(
        [&](Stream s) { enqueue_train(s, training, batch, model, gradients, update); });
    for (int i = 0; i < 5; ++i) {
      *model = cpu->model;
      cpu->step();
      *batch = cpu->batch;
      ASSERT_TRUE(step->replay());
      EXPECT_NEAR(update->losses.actor, cpu->update.losses.actor, 1e-5);
      EXPECT_NEAR(update->losses.critic, cpu->update.losses.critic, 1e-5);
      for (int p = 0; p < training.parameter_count(); ++p) {
        ASSERT_NEAR(model->mean_gradient[p], cpu->model.mean_gradient[p], 1e-6) << p;
        // Adam divides by the gradient's size, which magnifies the rounding of a tiny one.
        ASSERT_NEAR(model->parameters[p], cpu->model.parameters[p], 1e-4) << p;
      }
      EXPECT_TRUE(std::equal(update->actor.begin(),
                             update->actor.begin() + training.actor().parameter_count(),
                             model->parameters.begin()));
    }
  }
}
#endif

}  // namespace
}  // namespace takt::network
