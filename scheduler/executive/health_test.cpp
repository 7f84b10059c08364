#include <gtest/gtest.h>

#include "scheduler/executive/test_bench.hpp"

namespace takt::executive::test {
namespace {

double from_twin(const Probe::Call& call) { return 1000 + in_ms(call.tick.now); }

Health::Level level_of(Bench& bench) { return bench.dispatcher().supervisor().health().level; }

}  // namespace

TEST(LostGpu, AfterAFailedCallTheTwinTakesOverAndATaskWithoutOneStops) {
  FakeLane lane;
  Bench bench;
  const Probe& learner = bench.add(every(10ms, 10ms));
  bench.schedule.tasks[0].needs_gpu = true;
  bench.add(every(10ms, 8ms), {}, Probe::with_fallback);
  bench.schedule.tasks[1].lane = &lane;
  bench.add_twin().body = from_twin;
  bench.injections = {{Injection::Kind::gpu_error, 0, 20ms, 1ms}};
  bench.run_through(50ms);
  EXPECT_EQ(bench.sent, (Outputs{{8, 0},
                                 {18, 10},
                                 {28, Probe::expected_answer(Fault::Kind::gpu_error, 1, 0, 10)},
                                 {38, 1030},
                                 {48, 1040}}));
  EXPECT_EQ(learner.calls.size(), 3U);
  EXPECT_EQ(bench.statistics(1).releases.value(), 6U);
  EXPECT_EQ(level_of(bench), Health::Level::degraded);
}

TEST(LostGpu, ASilentLaneCountsButAJobThatHangsOnTheCpuDoesNot) {
  for (const bool silent : {true, false}) {
    FakeLane lane;
    lane.silent = silent;
    Bench bench;
    bench.add(every(10ms, 8ms));
    bench.schedule.tasks[0].lane = &lane;
    bench.add_twin().body = from_twin;
    bench.injections = {{Injection::Kind::hang, 0, 10ms}};
    bench.run_through(10ms);
    // The fault is the lane's, so it spares the twin.
    bench.injector().arm(never);
    bench.run_through(69ms);
    EXPECT_EQ(bench.sent.back(), (Bench::Sent{68, silent ? 1060. : 0.}));
    EXPECT_EQ(bench.dispatcher().supervisor().gpu_lost(), silent);
  }
}

TEST(LostGpu, AStallOfTheHostIsNotHeldAgainstTheLaneOrThePolicy) {
  FakeLane lane;
  lane.silent = true;
  Bench bench;
  bench.add(every(10ms, 8ms));
  bench.schedule.tasks[0].lane = &lane;
  bench.schedule.tasks[0].policy = {.window = 10, .stop = 4};
  bench.add_twin();
  bench.run_through(10ms);
  bench.time().stall_until(Instant(200ms));
  bench.run_through(300ms);
  EXPECT_EQ(level_of(bench), Health::Level::ok);
}

TEST(Supervision, AJobThatNeverEndsOrStraysFromItsGraphExpires) {
  for (const char fault : {'-', 'h', 's'}) {
    Bench bench;
    bench.add(every(10ms, 8ms)).body = [&](const Probe::Call& call) {
      call.tick.checkpoint(0);
      call.tick.checkpoint(fault == 's' && call.tick.now == Instant(50ms) ? 2 : 1);
      return 0;
    };
    bench.schedule.tasks[0].supervision = {
        {.name = "Entity", .max_time = 15ms, .initial = {0}, .transitions = {{0, 1}}}};
    if (fault == 'h') bench.injections = {{Injection::Kind::hang, 0, 50ms}};
    bench.run_through(59ms);
    EXPECT_EQ(level_of(bench), Health::Level::ok);
    bench.run_through(80ms);
    EXPECT_EQ(bench.dispatcher().supervisor().stopped(), fault != '-') << fault;
  }
}

TEST(Supervision, JobsCountAsAliveInTheCycleOfTheirDeadline) {
  Bench bench;
  TaskSpec task = every(10ms, 10ms);
  task.offset = 7ms;
  task.supervision = {{.name = "Entity", .cycle = 50ms, .expected = 5}};
  bench.add(task);
  bench.run_through(1s);
  EXPECT_EQ(bench.dispatcher().supervisor().status(), supervision::Status::ok);
}

}  // namespace takt::executive::test
