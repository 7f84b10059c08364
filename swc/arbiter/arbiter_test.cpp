#include "swc/arbiter/arbiter.hpp"

#include <gtest/gtest.h>

#include "platform/testing/allocation_guard.hpp"

namespace takt::swc {
namespace {

using namespace std::chrono_literals;

template <class T>
struct Feed {
  T value{};
  Validity validity = Validity::valid;

  [[nodiscard]] Sample<T> at(Instant now) const {
    return validity == Validity::missing ? Sample<T>() : Sample<T>(value, now, validity);
  }
};

/// A car 0.2 m to the right of a straight path, and a controller that plans to speed up.
class ArbiterTest : public ::testing::Test {
 public:
  ArbiterTest() {
    state.value = {.pose = {0, -0.2, 0}, .speed_mps = 10};
    path.value.points.push_back({{-5, 0, 0}, 0, 10});
    path.value.points.push_back({{100, 0, 0}, 0, 10});
    enable.value.enabled = true;
    plan.value.step_s = 0.1F;
    for (int k = 0; k < 15; ++k) plan.value.steps.push_back({-0.01F * static_cast<float>(k), 1});
    brake.value.watching = true;
  }

  Command run(Duration time) {
    for (const Instant end = now + time; now < end; now += 2ms) {
      if (plan.validity == Validity::valid) plan.value.start_ns = now.time_since_epoch().count();
      last = arbiter.decide({.now = now, .deadline = now + 2ms, .period = 2ms}, state.at(now),
                            path.at(now), enable.at(now), plan.at(now), brake.at(now));
    }
    return last;
  }

  [[nodiscard]] Command stand_in(Duration away) const {
    return Arbiter::stand_in({.now = now + away, .period = 2ms}, state.at(now), path.at(now),
                             enable.at(now), plan.at(now), brake.at(now), {last, now});
  }

  Arbiter arbiter;
  Instant now{1s};
  Command last;
  Feed<VehicleState> state;
  Feed<ReferencePath> path;
  Feed<Enable> enable;
  Feed<Plan> plan;
  Feed<BrakeRequest> brake;
};

TEST_F(ArbiterTest, WaitsInStandbyForEachInputAndCountsNoFault) {
  for (Validity* input :
       {&state.validity, &path.validity, &enable.validity, &plan.validity, &brake.validity}) {
    *input = Validity::missing;
    EXPECT_EQ(run(1s).mode, Mode::standby);
    *input = Validity::valid;
  }
  EXPECT_EQ(run(2ms).mode, Mode::normal);
  enable.value.enabled = false;
  EXPECT_EQ(run(2ms).mode, Mode::standby);
}

TEST_F(ArbiterTest, TakesOverFromWhereTheWheelsAreAtALimitedRate) {
  state.value.steering_rad = 0.2F;
  EXPECT_NEAR(run(10ms).steering_rad, 0.192, 1e-4);
  EXPECT_NEAR(last.accel_mps2, 0.15, 1e-4);
}

TEST_F(ArbiterTest, ShiftsTheLastPlanThroughMissesAndRecovers) {
  run(1s);
  plan.validity = Validity::fallback;
  EXPECT_EQ(run(250ms).mode, Mode::degraded);
  EXPECT_FLOAT_EQ(last.steering_rad, -0.02F);
  plan.validity = Validity::valid;
  EXPECT_EQ(run(90ms).mode, Mode::degraded);
  EXPECT_EQ(run(20ms).mode, Mode::normal);
}

TEST_F(ArbiterTest, StopsAlongThePathForGoodWhenAnyInputStaysAway) {
  for (Validity* input : {&state.validity, &path.validity, &plan.validity, &brake.validity}) {
    arbiter = {};
    run(1s);
    *input = Validity::stale;
    EXPECT_EQ(run(100ms).mode, Mode::degraded);
    EXPECT_EQ(run(400ms).mode, Mode::safe_stop);
    EXPECT_EQ(last.accel_mps2, -4);
    EXPECT_GT(last.steering_rad, 0);
    *input = Validity::valid;
    EXPECT_EQ(run(1s).mode, Mode::safe_stop);
  }
}

TEST_F(ArbiterTest, StopsWhenTheCarHasLeftItsPath) {
  run(1s);
  state.value.pose.y_m = 2.5;
  EXPECT_EQ(run(2ms).mode, Mode::safe_stop);
}

TEST_F(ArbiterTest, BrakesAtOnceAndOnlyAWatchingCheckReleases) {
  run(1s);
  brake.value = {.watching = true, .brake = true, .deceleration_mps2 = 8};
  EXPECT_EQ(run(2ms).accel_mps2, -8);
  brake.value = {};
  EXPECT_EQ(run(100ms).accel_mps2, -8);
  EXPECT_TRUE(last.emergency_braking);
  brake.value.watching = true;
  EXPECT_EQ(run(900ms).accel_mps2, 0);
  EXPECT_FALSE(last.emergency_braking);
  EXPECT_EQ(run(300ms).accel_mps2, 1);
}

TEST_F(ArbiterTest, ItsFallbackRepeatsThenCoastsThenStops) {
  EXPECT_EQ(stand_in(1s).mode, Mode::standby);
  run(1s);
  EXPECT_EQ(stand_in(2ms).accel_mps2, 1);
  EXPECT_EQ(stand_in(60ms).accel_mps2, 0);
  EXPECT_EQ(stand_in(60ms).mode, Mode::degraded);
  EXPECT_GT(stand_in(60ms).steering_rad, 0);
  EXPECT_EQ(stand_in(402ms).accel_mps2, -4);
  EXPECT_EQ(stand_in(402ms).mode, Mode::safe_stop);
}

TEST_F(ArbiterTest, ItsFallbackNeverWeakensBraking) {
  run(1s);
  brake.value = {.watching = true, .brake = true, .deceleration_mps2 = 8};
  EXPECT_EQ(stand_in(2ms).accel_mps2, -8);
  run(2ms);
  brake.validity = Validity::missing;
  for (const Duration away : {2ms, 60ms, 1000ms}) EXPECT_EQ(stand_in(away).accel_mps2, -8);
}

TEST_F(ArbiterTest, KeepsAStopThatItsFallbackBeganAndNoOther) {
  run(1s);
  now += 398ms;
  EXPECT_EQ(run(2ms).mode, Mode::normal);
  now += 402ms;
  EXPECT_EQ(run(2ms).mode, Mode::safe_stop);
}

TEST_F(ArbiterTest, DoesNotAllocate) {
  const testing::AllocationGuard guard;
  run(100ms);
  plan.validity = Validity::stale;
  run(1s);
  EXPECT_EQ(stand_in(1s).mode, Mode::safe_stop);
  EXPECT_EQ(guard.allocations(), 0U);
}

}  // namespace
}  // namespace takt::swc
