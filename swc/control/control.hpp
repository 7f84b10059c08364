#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <takt/component_type.hpp>
#include <takt/mpc.hpp>
#include <takt/sample.hpp>

#include "swc/control/reference.hpp"
#include "swc/messages/learning.hpp"
#include "swc/messages/plan.hpp"
#include "swc/messages/vehicle.hpp"

namespace takt {
template <class>
class Component;
}

namespace takt::swc {

/// Follows the reference path by model predictive control, on a kinematic bicycle whose steering
/// lags. The tyre slip that this model lacks is taken out of the state that it starts from.
class Control {
 public:
  static void describe(Component<Control>& c);

  Result<> init(const Setup& setup);
  void reset() noexcept;

  /// Leaves both outputs empty if state or path is missing or stale, or if the solver fails.
  void track(Tick tick, Sample<VehicleState> state, Sample<ReferencePath> path,
             Sample<ActorWeights> actor, Plan& plan, Experience& experience) noexcept;

 private:
  static constexpr int horizon = 15;
  static constexpr double step_s = 0.1;

  [[nodiscard]] Result<MpcConfig> problem() const;
  void estimate_steering_bias(const VehicleState& car, double elapsed_s) noexcept;
  /// The actor's command, held over the horizon. Empty until the learner has sent weights.
  std::span<const double> guess_of(Sample<ActorWeights> actor, const Features& features) noexcept;
  /// Null after a failure.
  const MpcSolution* solve(const MpcInput& input) noexcept;

  Duration delay_ = std::chrono::milliseconds(10);
  Duration steering_lag_ = std::chrono::milliseconds(120);
  Duration bias_time_ = std::chrono::milliseconds(500);
  double position_weight_ = 100;
  double heading_weight_ = 1000;
  double steering_rate_weight_ = 500;
  double max_steering_rad_ = 0.7;
  AccelLimits limits_;
  int starts_ = 3;
  int max_iterations_ = 4;

  std::optional<MpcController> mpc_;
  Graph* graph_ = nullptr;  ///< Null on the CPU path.
  /// The steering angle that does not turn the car: understeer, and any offset of the wheels.
  double steering_bias_rad_ = 0;
  double felt_steering_rad_ = 0;  ///< The measured angle after the tyres' lag.
  std::array<double, (horizon + 1) * mpc_state_size> reference_{};
  std::array<double, 2 * horizon> guess_{};
};

}  // namespace takt::swc
