#pragma once

#include <algorithm>
#include <takt/component.hpp>

namespace example {

using namespace std::chrono_literals;

struct Ego {
  float speed_mps = 0;

  static void describe(takt::Fields<Ego>& f) {
    f.name("Ego");
    f.add("speed_mps", &Ego::speed_mps).unit("m/s").range(0, 100);
  }
};

struct Drive {
  float accel_mps2 = 0;

  static void describe(takt::Fields<Drive>& f) {
    f.name("Drive");
    f.add("accel_mps2", &Drive::accel_mps2).unit("m/s2").range(-8, 3);
  }
};

class Cruise {
 public:
  static void describe(takt::Component<Cruise>& c) {
    const auto ego = c.input<Ego>("Ego").max_age(50ms);
    const auto drive = c.output<Drive>("Drive");
    c.parameter("Speed", &Cruise::speed_mps_).unit("m/s").range(0, 60);
    c.runnable<&Cruise::track>("Track").reads(ego).writes(drive).fallback(brake);
  }

  Drive track(takt::Tick, const Ego& ego) const noexcept {
    return {.accel_mps2 = std::clamp(speed_mps_ - ego.speed_mps, -3.F, 2.F)};
  }
  static Drive brake(takt::Fault) noexcept { return {.accel_mps2 = -4}; }

 private:
  float speed_mps_ = 10;
};

}  // namespace example
