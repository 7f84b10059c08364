#include "swc/learner/learner.hpp"

#include <gtest/gtest.h>

#include <deque>
#include <limits>

#include "gpu_tasks/lanes/test_lane.hpp"
#include "platform/testing/allocation_guard.hpp"
#include "platform/testing/files.hpp"

namespace takt::swc {
namespace {

using namespace std::chrono_literals;

/// An input port that keeps its last samples.
template <class T>
class Port {
 public:
  explicit Port(std::size_t depth) : depth_(depth) {}

  void write(const T& value, Instant time, Validity validity = Validity::valid) {
    raw_.push_back({&values_.emplace_back(value), time, time, validity});
  }
  [[nodiscard]] History<T> latch() const {
    return History<T>(std::span(raw_).last(std::min(depth_, raw_.size())));
  }

 private:
  std::size_t depth_;
  std::deque<T> values_;
  std::vector<RawSample> raw_;
};

/// A car that weaves about its path, under a controller with a known law.
struct Drive {
  static Experience cycle_at(double time_s) {
    const VehicleState car{.pose = {0, 0.2 * std::sin(3 * time_s), 0.03 * std::sin(7 * time_s)},
                           .speed_mps = static_cast<float>(15 + 2 * std::sin(5 * time_s))};
    Preview preview;
    preview.fill({.speed_mps = 15});
    return {.valid = true,
            .features = features_of(car, preview),
            .steering_rad = static_cast<float>(-0.3 * car.pose.y_m - car.pose.yaw_rad),
            .accel_mps2 = 15 - car.speed_mps};
  }

  void cycle(const Experience& experience, Validity validity, const Command& command) {
    for (int i = 0; i < 5; ++i) commands.write(command, now += 2ms);
    cycles.write(experience, now, validity);
  }
  void go(int count) {
    for (int i = 0; i < count; ++i) {
      cycle(cycle_at(seconds(now.time_since_epoch())), Validity::valid, {.mode = Mode::normal});
    }
  }

  Instant now;
  Port<Experience> cycles{16};
  Port<Command> commands{64};
};

template <class T>
void set(Learner& learner, const std::string& name, T value) {
  for (const auto& parameter : component_type<Learner>("Learner").parameters) {
    if (parameter.name == name) *std::get<T*>(parameter.target(&learner)) = value;
  }
}

ActorWeights weights_after(Learner& learner, int releases, Lane* lane = nullptr) {
  EXPECT_TRUE(learner.init({.lane = lane}));
  Drive drive;
  ActorWeights weights;
  for (int i = 0; i < releases; ++i) {
    drive.go(10);
    const testing::AllocationGuard guard;
    learner.learn({.now = drive.now}, drive.cycles.latch(), drive.commands.latch(), weights);
    // On a lane, tools such as compute-sanitizer allocate inside the driver.
    EXPECT_TRUE(lane != nullptr || guard.allocations() == 0);
  }
  return weights;
}

void expect_the_controllers_law(const ActorWeights& weights) {
  for (const double time_s : {100.0, 100.3, 100.9, 101.4}) {
    const Experience expected = Drive::cycle_at(time_s);
    const ActorGuess guess = actor_guess(weights, expected.features);
    EXPECT_NEAR(guess.steering_rad, expected.steering_rad, 0.008);
    EXPECT_NEAR(guess.accel_mps2, expected.accel_mps2, 0.16);
  }
}

TEST(Learner, LearnsTheControllersLawAndRepeatsBitForBit) {
  Learner learner;
  const ActorWeights weights = weights_after(learner, 200);
  EXPECT_EQ(weights.updates, 188U);
  expect_the_controllers_law(weights);

  Learner twin;
  EXPECT_TRUE(weights_after(twin, 200).parameters == weights.parameters);
  Learner other;
  set(other, "Seed", 2);
  EXPECT_FALSE(weights_after(other, 200).parameters == weights.parameters);
}

TEST(Learner, HasNoWeightsBeforeAWholeBatchOfExperience) {
  Learner learner;
  EXPECT_EQ(weights_after(learner, 12).updates, 0U);
}

TEST(Learner, KeepsItsLastSoundWeightsWhenTrainingDiverges) {
  for (const float rate : {600.0F, 1e30F, std::numeric_limits<float>::quiet_NaN()}) {
    Learner learner;
    set(learner, "LearningRate", rate);
    const ActorWeights weights = weights_after(learner, 30);
    EXPECT_EQ(weights.updates > 0, rate < ActorWeights::limit);
    for (const float weight : weights.parameters) ASSERT_LE(std::abs(weight), ActorWeights::limit);
  }
}

TEST(Learner, RefusesABatchThatIsNoWholeNumberOfTiles) {
  Learner learner;
  set(learner, "BatchSize", 100);
  const Result<> result = learner.init({});
  ASSERT_FALSE(result);
  EXPECT_TRUE(
      testing::contains(result.error().text(), "BatchSize is 100; it must be a multiple of 16"));
}

TEST(Replay, TakesOnlyCyclesThatTheControllerDrove) {
  const Experience good = Drive::cycle_at(0);
  Experience wild = good;
  wild.features.values[Features::speed] = std::numeric_limits<float>::quiet_NaN();
  const Command normal{.mode = Mode::normal};
  const struct {
    const char* name;
    Experience cycle;
    Validity validity;
    Command command;
    std::size_t transitions;
  } cases[] = {
      {"all is well", good, Validity::valid, normal, 10},
      {"no plan", {}, Validity::valid, normal, 8},
      {"fallback", good, Validity::fallback, normal, 8},
      {"not a number", wild, Validity::valid, normal, 8},
      {"degraded", good, Validity::valid, {.mode = Mode::degraded}, 9},
      {"emergency", good, Validity::valid, {.mode = Mode::normal, .emergency_braking = true}, 9},
  };
  for (const auto& c : cases) {
    Drive drive;
    drive.go(5);
    drive.cycle(c.cycle, c.validity, c.command);
    drive.go(5);
    learner::Replay replay(100, 1);
    replay.collect(drive.cycles.latch(), drive.commands.latch());
    replay.collect(drive.cycles.latch(), drive.commands.latch());
    EXPECT_EQ(replay.size(), c.transitions) << c.name;
  }
}

TEST(Replay, ForgetsTheOldestAndNeedsTheCommands) {
  Drive drive;
  for (int i = 0; i < 10; ++i) {
    drive.cycle({.valid = true, .accel_mps2 = i * accel_scale_mps2}, Validity::valid,
                {.mode = Mode::normal});
  }
  learner::Replay replay(3, 1);
  replay.collect(drive.cycles.latch(), drive.commands.latch());
  std::vector<network::Transition> batch(50);
  replay.draw(batch);
  for (const auto& transition : batch) EXPECT_NEAR(transition.action[1], 7, 1);

  learner::Replay blind(3, 1);
  blind.collect(drive.cycles.latch(), {});
  EXPECT_EQ(blind.size(), 0U);
}

TEST(Features, DoNotDependOnWhereTheRoadLies) {
  Preview preview;
  preview.fill({.pose = {1e6, -2e6, std::numbers::pi / 2}, .speed_mps = 13});
  const VehicleState car{.pose = {1e6 - 0.2, -2e6, 4.5 * std::numbers::pi - 0.05}, .speed_mps = 10};
  const Features features = features_of(car, preview);
  EXPECT_NEAR(features.values[Features::lateral_error], 1, 1e-5);
  EXPECT_NEAR(features.values[Features::heading_error], -1, 1e-5);
  EXPECT_NEAR(features.values[Features::count - 1], -1, 1e-5);
}

TEST(LearnerOnGpu, LearnsTheControllersLaw) {
  const testing::TestLane gpu;
  if (gpu.lane() == nullptr) GTEST_SKIP() << gpu.why_not();
  Learner learner;
  expect_the_controllers_law(weights_after(learner, 200, gpu.lane()));
}

TEST(LearnerOnGpu, RepeatsBitForBit) {
  const testing::TestLane gpu;
  if (gpu.lane() == nullptr) GTEST_SKIP() << gpu.why_not();
  Learner learner;
  Learner twin;
  const ActorWeights weights = weights_after(learner, 16, gpu.lane());
  EXPECT_EQ(weights.updates, 4U);
  EXPECT_TRUE(weights_after(twin, 16, gpu.lane()).parameters == weights.parameters);
}

}  // namespace
}  // namespace takt::swc
