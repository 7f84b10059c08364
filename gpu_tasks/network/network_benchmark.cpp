#include <benchmark/benchmark.h>

#include <memory>
#include <random>

#include "gpu_tasks/lanes/test_lane.hpp"
#include "gpu_tasks/network/actor_critic.hpp"

namespace takt::network {
namespace {

Training prepare(const benchmark::State& state, Batch& batch, Model& model) {
  const Training training{
      .inputs = 14, .actions = 2, .batch_size = static_cast<int>(state.range(0))};
  initialise(training, 1, model);
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  batch.step_size = 1e-4F;
  for (Transition& transition : batch.transitions) {
    for (float& value : transition.state) value = normal(random);
    transition.next_state = transition.state;
    transition.action = {normal(random), normal(random)};
    transition.cost = std::abs(normal(random));
  }
  return training;
}

void train_cpu(benchmark::State& state) {
  const auto batch = std::make_unique<Batch>();
  const auto model = std::make_unique<Model>();
  const auto gradients = std::make_unique<Gradients>();
  const Training training = prepare(state, *batch, *model);
  Update update;
  while (state.KeepRunning()) train(training, *batch, *model, *gradients, update);
}
BENCHMARK(train_cpu)->Arg(128)->Arg(max_batch);

#if TAKT_WITH_CUDA
/// From the launch until the lane, which sleeps between polls, sees the result.
void train_gpu(benchmark::State& state) {
  const testing::TestLane gpu;
  if (gpu.lane() == nullptr) return state.SkipWithError(gpu.why_not().c_str());
  Lane& lane = *gpu.lane();
  Batch* batch = *lane.pinned<Batch>();
  Model* first = *lane.pinned<Model>();
  Update* update = *lane.pinned<Update>();
  Model* model = lane.device<Model>()->address;
  Gradients* gradients = lane.device<Gradients>()->address;
  const Training training = prepare(state, *batch, *first);
  TAKT_ASSERT((*lane.capture([&](Stream s) { enqueue_load(s, first, model); }))->replay());
  Graph* step =
      *lane.capture([&](Stream s) { enqueue_train(s, training, batch, model, gradients, update); });
  while (state.KeepRunning()) TAKT_ASSERT(step->replay());
}
BENCHMARK(train_gpu)->Arg(128)->Arg(max_batch)->UseRealTime();
#endif

}  // namespace
}  // namespace takt::network
