#pragma once

#include <cstdint>
#include <takt/fields.hpp>

namespace takt::swc {

struct PlanStep {
  float steering_rad = 0;
  float accel_mps2 = 0;

  static void describe(Fields<PlanStep>& f) {
    f.name("PlanStep");
    f.add("steering_rad", &PlanStep::steering_rad).unit("rad").range(-1.1, 1.1);
    f.add("accel_mps2", &PlanStep::accel_mps2).unit("m/s2").range(-12, 5);
  }
};

/// The controller's commands for the time ahead. Empty while it lacks the inputs to make any.
struct Plan {
  std::int64_t start_ns = 0;  ///< The logical time at which the first step is due.
  float step_s = 0;
  List<PlanStep, 32> steps;

  static void describe(Fields<Plan>& f) {
    f.name("Plan");
    f.add("start_ns", &Plan::start_ns).unit("ns");
    f.add("step_s", &Plan::step_s).unit("s").range(0, 1);
    f.add("steps", &Plan::steps);
  }
};

}  // namespace takt::swc
