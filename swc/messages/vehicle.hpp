#pragma once

#include <cstdint>
#include <takt/fields.hpp>

/// What the reference ECU and the car tell each other about driving. The map frame is flat and
/// right-handed; angles grow to the left and need not be wrapped.
namespace takt::swc {

/// Of the centre of gravity, in the map frame.
struct Pose {
  double x_m = 0;
  double y_m = 0;
  double yaw_rad = 0;

  static void describe(Fields<Pose>& f) {
    f.name("Pose");
    f.add("x_m", &Pose::x_m).unit("m").range(-1e8, 1e8);
    f.add("y_m", &Pose::y_m).unit("m").range(-1e8, 1e8);
    f.add("yaw_rad", &Pose::yaw_rad).unit("rad").range(-1e6, 1e6);
  }
};

struct VehicleState {
  Pose pose;
  float speed_mps = 0;
  float yaw_rate_radps = 0;
  float steering_rad = 0;  ///< Measured at the road wheels.
  float accel_mps2 = 0;

  static void describe(Fields<VehicleState>& f) {
    f.name("VehicleState");
    f.add("pose", &VehicleState::pose);
    f.add("speed_mps", &VehicleState::speed_mps).unit("m/s").range(-20, 120);
    f.add("yaw_rate_radps", &VehicleState::yaw_rate_radps).unit("rad/s").range(-10, 10);
    f.add("steering_rad", &VehicleState::steering_rad).unit("rad").range(-1.2, 1.2);
    f.add("accel_mps2", &VehicleState::accel_mps2).unit("m/s2").range(-30, 30);
  }
};

struct PathPoint {
  Pose pose;  ///< Its yaw is the path's direction.
  float curvature_per_m = 0;
  float speed_mps = 0;

  static void describe(Fields<PathPoint>& f) {
    f.name("PathPoint");
    f.add("pose", &PathPoint::pose);
    f.add("curvature_per_m", &PathPoint::curvature_per_m).unit("1/m").range(-2, 2);
    f.add("speed_mps", &PathPoint::speed_mps).unit("m/s").range(0, 120);
  }
};

/// The way to go, in driving order, from just behind the car to beyond its stopping distance.
struct ReferencePath {
  List<PathPoint, 256> points;

  static void describe(Fields<ReferencePath>& f) {
    f.name("ReferencePath");
    f.add("points", &ReferencePath::points);
  }
};

struct Enable {
  bool enabled = false;
  bool driver_override = false;  ///< The driver has taken the wheel or a pedal.

  static void describe(Fields<Enable>& f) {
    f.name("Enable");
    f.add("enabled", &Enable::enabled);
    f.add("driver_override", &Enable::driver_override);
  }
};

enum class Mode : std::uint8_t { standby, normal, degraded, safe_stop };

/// To the actuators, which ignore it in `standby`.
struct Command {
  float steering_rad = 0;
  float accel_mps2 = 0;
  Mode mode = Mode::standby;
  bool emergency_braking = false;
  bool brake_only = false;  ///< Steering and throttle stay with the driver.

  static void describe(Fields<Command>& f) {
    f.name("Command");
    f.add("steering_rad", &Command::steering_rad).unit("rad").range(-1.1, 1.1);
    f.add("accel_mps2", &Command::accel_mps2).unit("m/s2").range(-12, 5);
    f.add("mode", &Command::mode).range(0, 3);
    f.add("emergency_braking", &Command::emergency_braking);
    f.add("brake_only", &Command::brake_only);
  }
};

}  // namespace takt::swc
