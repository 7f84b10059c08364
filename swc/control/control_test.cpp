#include "swc/control/control.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <memory>

#include "gpu_tasks/lanes/test_lane.hpp"
#include "platform/testing/allocation_guard.hpp"
#include "swc/messages/body.hpp"

namespace takt::swc {
namespace {

using namespace std::chrono_literals;

/// A car on a left-hand circle, far from the map's origin and heading across the angle's wrap.
class Bend {
 public:
  static constexpr double radius_m = 50;
  static constexpr float speed_mps = 10;

  explicit Bend(Lane* lane = nullptr) {
    for (int i = -3; i < 100; ++i) path.points.push_back({pose_at(i), 1 / radius_m, speed_mps});
    const auto ready = control_.init({.lane = lane});
    EXPECT_TRUE(ready) << ready.error().text();
  }

  /// The last of some plans, with the car kept at `left_m` from the path.
  Plan drive(int cycles, double left_m = 0, Sample<ActorWeights> actor = {}) {
    Plan plan{};
    for (int i = 0; i < cycles; ++i, now += 10ms) {
      VehicleState car{
          .pose = offset_from(pose_at(seconds(now - Instant()) * speed_mps), 0, left_m),
          .speed_mps = speed_mps,
          .yaw_rate_radps = speed_mps / radius_m,
          .steering_rad = static_cast<float>(body::wheelbase_m / radius_m) + wheel_offset_rad};
      car.pose.yaw_rad -=
          (body::rear_axle_m - body::slip_rad_per_mps2 * speed_mps * speed_mps) / radius_m;
      plan = {};
      experience = {};
      control_.track({.now = now, .deadline = now + 8ms, .period = 10ms},
                     {car, now, state_validity}, {path, now}, actor, plan, experience);
    }
    return plan;
  }

  Instant now;
  ReferencePath path{};
  Validity state_validity = Validity::valid;
  float wheel_offset_rad = 0;
  Experience experience;

 private:
  static Pose pose_at(double station_m) {
    const double yaw = 3 + station_m / radius_m;
    return {5e5 + radius_m * std::sin(yaw), 5e6 - radius_m * std::cos(yaw), wrap_angle(yaw)};
  }

  Control control_;
};

constexpr double on_circle_rad = body::wheelbase_m / Bend::radius_m;

TEST(Control, HoldsABendAndSteersBackToIt) {
  Bend bend;
  const Plan plan = bend.drive(50);
  ASSERT_EQ(plan.steps.size, 15U);
  EXPECT_EQ(Instant(Duration(plan.start_ns)), bend.now);
  for (const PlanStep& step : plan.steps) {
    EXPECT_NEAR(step.steering_rad, on_circle_rad, 2e-3);
    EXPECT_NEAR(step.accel_mps2, 0, 0.1);
  }
  EXPECT_TRUE(bend.experience.valid);
  EXPECT_LT(bend.drive(20, 0.1).steps[0].steering_rad, on_circle_rad - 0.01);
  EXPECT_GT(bend.drive(20, -0.1).steps[0].steering_rad, on_circle_rad + 0.01);
}

TEST(Control, KeepsTheExtraSteeringThatTheCarNeeds) {
  Bend bend;
  bend.wheel_offset_rad = 0.02F;
  EXPECT_NEAR(bend.drive(300).steps[0].steering_rad, on_circle_rad + 0.02, 2e-3);
}

TEST(Control, BrakesForTheEndOfItsPath) {
  Bend bend;
  bend.path.points.size = 10;
  EXPECT_LT(bend.drive(5).steps[0].accel_mps2, -4);
}

TEST(Control, MakesNoPlanWithoutAFreshStateAndAPath) {
  Bend bend;
  bend.state_validity = Validity::stale;
  EXPECT_TRUE(bend.drive(1).steps.empty());
  bend.state_validity = Validity::valid;
  EXPECT_FALSE(bend.drive(1).steps.empty());
  bend.path.points.size = 0;
  EXPECT_TRUE(bend.drive(1).steps.empty());
  EXPECT_FALSE(bend.experience.valid);
}

TEST(Control, IgnoresABadActorAndDoesNotAllocate) {
  const auto actor = std::make_unique<ActorWeights>();
  actor->updates = 1;
  for (const float weight : {1e3F, -0.5F, NAN}) {
    actor->parameters.fill(weight);
    Bend bend;
    const testing::AllocationGuard guard;
    const Plan plan = bend.drive(20, 0, {*actor, Instant()});
    EXPECT_EQ(guard.allocations(), 0U);
    EXPECT_NEAR(plan.steps[0].steering_rad, on_circle_rad, 2e-3);
  }
}

TEST(ControlOnGpu, PlansAsTheCpuDoes) {
  const testing::TestLane gpu;
  if (gpu.lane() == nullptr) GTEST_SKIP() << gpu.why_not();
  const Plan on_gpu = Bend(gpu.lane()).drive(50, 0.1);
  const Plan on_cpu = Bend().drive(50, 0.1);
  ASSERT_EQ(on_gpu.steps.size, on_cpu.steps.size);
  for (std::size_t k = 0; k < on_cpu.steps.size; ++k) {
    EXPECT_NEAR(on_gpu.steps[k].steering_rad, on_cpu.steps[k].steering_rad, 2e-3);
  }
}

}  // namespace
}  // namespace takt::swc
