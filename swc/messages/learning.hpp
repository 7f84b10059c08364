#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <takt/fields.hpp>

#include "gpu_tasks/network/network.hpp"
#include "swc/messages/vehicle.hpp"

/// What the controller and the learner tell each other.
namespace takt::swc {

/// Where the networks look: the path this long ahead of the car, at its present speed.
inline constexpr std::array<double, 4> preview_s{0, 0.3, 0.8, 1.5};
using Preview = std::array<PathPoint, preview_s.size()>;

/// The networks' inputs, each scaled to about 1. None depends on where the road lies on the map.
struct Features {
  enum Index : std::uint8_t {
    lateral_error,
    heading_error,
    speed,
    yaw_rate,
    steering,
    accel,
    curvature,                                   ///< One for each point of the preview.
    speed_error = curvature + preview_s.size(),  ///< Likewise.
    count = speed_error + preview_s.size(),
  };

  std::array<float, count> values{};

  static void describe(Fields<Features>& f) {
    f.name("Features");
    f.add("values", &Features::values);
  }
};

/// The size of a command that the networks see as 1.
inline constexpr float steering_scale_rad = 0.1F;
inline constexpr float accel_scale_mps2 = 2;

inline Features features_of(const VehicleState& car, const Preview& preview) noexcept {
  const Pose& nearest = preview[0].pose;
  const double left_m = std::cos(nearest.yaw_rad) * (car.pose.y_m - nearest.y_m) -
                        std::sin(nearest.yaw_rad) * (car.pose.x_m - nearest.x_m);
  const double turned_rad =
      std::remainder(car.pose.yaw_rad - nearest.yaw_rad, 2 * std::numbers::pi);
  Features features;
  auto& values = features.values;
  values[Features::lateral_error] = static_cast<float>(left_m / 0.2);
  values[Features::heading_error] = static_cast<float>(turned_rad / 0.05);
  values[Features::speed] = car.speed_mps / 20;
  values[Features::yaw_rate] = car.yaw_rate_radps / 0.3F;
  values[Features::steering] = car.steering_rad / steering_scale_rad;
  values[Features::accel] = car.accel_mps2 / accel_scale_mps2;
  for (std::size_t i = 0; i < preview.size(); ++i) {
    values[Features::curvature + i] = preview[i].curvature_per_m / 0.03F;
    values[Features::speed_error + i] = (car.speed_mps - preview[i].speed_mps) / 3;
  }
  return features;
}

/// One control cycle: what the controller saw, and the first command of the plan that it made.
struct Experience {
  bool valid = false;  ///< False where the controller made no plan, as in its fallback.
  Features features;
  float steering_rad = 0;
  float accel_mps2 = 0;

  static void describe(Fields<Experience>& f) {
    f.name("Experience");
    f.add("valid", &Experience::valid);
    f.add("features", &Experience::features);
    f.add("steering_rad", &Experience::steering_rad).unit("rad");
    f.add("accel_mps2", &Experience::accel_mps2).unit("m/s2");
  }
};

/// The outputs are the scaled steering and acceleration, and then a spread for each.
inline constexpr network::Shape actor_shape{.inputs = Features::count, .outputs = 4};

struct ActorWeights {
  static constexpr float limit = 1000;  ///< Larger weights mean that training has diverged.

  std::uint32_t updates = 0;  ///< Training steps behind these weights. 0: there are none yet.
  std::array<float, actor_shape.parameter_count()> parameters{};

  static void describe(Fields<ActorWeights>& f) {
    f.name("ActorWeights");
    f.add("updates", &ActorWeights::updates);
    f.add("parameters", &ActorWeights::parameters).range(-limit, limit);
  }
};

/// What the actor would command. It is not bounded: clamp it to the car's limits.
struct ActorGuess {
  float steering_rad;
  float accel_mps2;
};

inline ActorGuess actor_guess(const ActorWeights& weights, const Features& features) noexcept {
  std::array<float, actor_shape.outputs> outputs{};
  network::evaluate(actor_shape, weights.parameters.data(), features.values.data(), outputs.data());
  return {.steering_rad = outputs[0] * steering_scale_rad,
          .accel_mps2 = outputs[1] * accel_scale_mps2};
}

}  // namespace takt::swc
