#include <fmt/core.h>

#include "integration_tests/driving/drive.hpp"

namespace takt::testing {
namespace {

using namespace std::chrono_literals;

constexpr double kmh = 1 / 3.6;

plant::Scenario behind(const plant::Target& target, double speed_mps, Duration duration) {
  return {.name = fmt::format("{:.0f} km/h, {:.0f} m behind {:.0f} km/h", speed_mps / kmh,
                              target.gap_m, target.speed_mps / kmh),
          .duration = duration,
          .speed_limit_mps = speed_mps,
          .ego_speed_mps = speed_mps,
          .targets = {target},
          .expect = {.emergency_braking = true, .min_gap_m = 0.5, .final_mode = swc::Mode::normal}};
}

// The next three are modelled on Euro NCAP's 24 car-to-car rear cases.

TEST(Braking, StopsShortOfAStationaryCarAndStaysThere) {
  for (int speed = 10; speed <= 50; speed += 5) {
    plant::Scenario scenario = behind({.gap_m = 4 * speed * kmh}, speed * kmh, 8s);
    scenario.expect.max_final_speed_mps = 0;
    EXPECT_EQ(drive(scenario).outcome.emergency_brakings, 1U) << scenario.name;
  }
}

TEST(Braking, StaysBehindASlowCar) {
  for (int speed = 30; speed <= 80; speed += 5) {
    drive(behind({.gap_m = 4 * (speed - 20) * kmh, .speed_mps = 20 * kmh}, speed * kmh, 16s));
  }
}

TEST(Braking, StopsBehindACarThatBrakes) {
  for (const double gap_m : {12, 40}) {
    for (const double deceleration_mps2 : {2, 6}) {
      drive(behind({.gap_m = gap_m, .speed_mps = 50 * kmh, .brake = {{1s, deceleration_mps2}}},
                   50 * kmh, 14s));
    }
  }
}

TEST(Braking, NeedsNeitherControlNorASmallCloud) {
  plant::Scenario scenario = behind({.gap_m = 35}, 50 * kmh, 4s);
  scenario.lidar_points = 131072;
  scenario.faults = {{plant::Incident::Kind::hang, "Control", 1s}};
  scenario.expect.final_mode = swc::Mode::safe_stop;
  scenario.expect.max_final_speed_mps = 0;
  drive(scenario);
}

TEST(Braking, KeepsToThePathInBends) {
  plant::Scenario scenario = on_own_circuit(8s);
  scenario.targets = {{.gap_m = 50}};
  scenario.expect = {.max_lateral_error_m = 0.3, .min_gap_m = 0.5, .max_final_speed_mps = 0};
  drive_from_every(70, scenario);
}

TEST(Braking, IsNotSetOffByCarsBesideTheLaneOrKeepingTheirDistance) {
  plant::Scenario scenario = on_own_circuit(60s);
  scenario.targets = {{.gap_m = -30, .lateral_m = 3.5, .speed_mps = 20}};
  for (int i = 1; i < 28; ++i) {
    scenario.targets.push_back({.gap_m = 30.0 * i, .lateral_m = i % 2 == 0 ? 3.0 : -3.0});
  }
  scenario.expect = {.emergency_braking = false, .max_lap_time = 60s};
  drive(scenario);

  scenario = behind({.gap_m = 12, .speed_mps = 50 * kmh}, 50 * kmh, 10s);
  scenario.expect.emergency_braking = false;
  drive(scenario);
}

}  // namespace
}  // namespace takt::testing
