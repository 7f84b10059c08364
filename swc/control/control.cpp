#include "swc/control/control.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <takt/component.hpp>

#include "swc/messages/body.hpp"
#include "swc/messages/odometry.hpp"
#include "swc/messages/path.hpp"

namespace takt::swc {
namespace {

using namespace std::chrono_literals;

/// An empty plan tells the arbiter to go on with the last good one.
void no_plan(Fault /*fault*/, Plan& /*plan*/, Experience& /*experience*/) noexcept {}

Preview preview_from(PathCursor cursor, double speed_mps) {
  Preview preview;
  double passed_s = 0;
  for (std::size_t i = 0; i < preview.size(); ++i) {
    preview[i] = cursor.advance(speed_mps * (preview_s[i] - passed_s)).point();
    passed_s = preview_s[i];
  }
  return preview;
}

}  // namespace

void Control::describe(Component<Control>& c) {
  const auto state = c.input<VehicleState>("State").max_age(50ms);
  const auto path = c.input<ReferencePath>("Path").max_age(500ms);
  const auto actor = c.input<ActorWeights>("Actor");
  const auto plan = c.output<Plan>("Plan");
  const auto experience = c.output<Experience>("Experience");

  c.parameter("Delay", &Control::delay_).range(0, 0.1);
  c.parameter("SteeringLag", &Control::steering_lag_).range(0.05, 1);
  c.parameter("PositionTime", &Control::estimation_, &Estimator::Settings::position_time)
      .range(0, 1);
  c.parameter("BiasTime", &Control::estimation_, &Estimator::Settings::bias_time).range(0, 100);
  c.parameter("PositionWeight", &Control::position_weight_).range(0, 1e6);
  c.parameter("HeadingWeight", &Control::heading_weight_).range(0, 1e6);
  c.parameter("SteeringRateWeight", &Control::steering_rate_weight_).range(0, 1e6);
  c.parameter("MaxSteering", &Control::max_steering_rad_).unit("rad").range(0.01, 1);
  c.parameter("MaxAcceleration", &Control::limits_, &AccelLimits::speeding_up_mps2)
      .unit("m/s2")
      .range(0.1, 5);
  c.parameter("MaxDeceleration", &Control::limits_, &AccelLimits::slowing_mps2)
      .unit("m/s2")
      .range(1, 12);
  c.parameter("Starts", &Control::starts_).range(1, 32);
  c.parameter("MaxIterations", &Control::max_iterations_).range(1, 100);

  c.runnable<&Control::track>("Track")
      .reads(state, path, actor)
      .writes(plan, experience)
      .fallback(no_plan)
      .gpu();
}

Result<MpcConfig> Control::problem() const {
  constexpr double steering_rate_radps = 0.4;
  return find_mpc_model("lagged_bicycle").map([&](const MpcModel* model) {
    return MpcConfig{.model = model,
                     .parameters = {{"lf", body::front_axle_m},
                                    {"lr", body::rear_axle_m},
                                    {"lag", seconds(steering_lag_)}},
                     .horizon = horizon,
                     .dt_s = step_s,
                     .delay_s = seconds(delay_),
                     .q = {position_weight_, position_weight_, heading_weight_, 10, 0},
                     .r = {0.1, 0.01},
                     .u_min = {-max_steering_rad_, -limits_.slowing_mps2},
                     .u_max = {max_steering_rad_, limits_.speeding_up_mps2},
                     .r_rate = {steering_rate_weight_, 0},
                     .u_rate_max = {steering_rate_radps, std::numeric_limits<double>::infinity()},
                     .starts = starts_,
                     .max_iterations = max_iterations_,
                     .tolerance = 1e-3};
  });
}

Result<> Control::init(const Setup& setup) {
  Lane* lane = setup.lane;
  MpcMemory memory;
  Diagnostics refusal;
  if (lane != nullptr) {
    const auto pool = [lane, &refusal](Lane::Memory kind) {
      return [lane, kind, &refusal](std::size_t bytes) {
        const auto block = lane->allocate(kind, bytes);
        if (!block) refusal = block.error();
        return block.value_or(nullptr);
      };
    };
    memory = {.pinned = pool(Lane::Memory::pinned), .device = pool(Lane::Memory::device)};
  }
  auto mpc = problem().and_then([&](const MpcConfig& config) {
    return MpcController::create(config, lane != nullptr ? Device::cuda : Device::cpu, memory);
  });
  if (!mpc) return fail(refusal.has_errors() ? refusal : mpc.error());
  MpcController& controller = mpc_.emplace(std::move(*mpc));
  if (lane == nullptr) return {};
  return lane->capture([&](Stream stream) { controller.enqueue(stream); }).map([&](Graph* graph) {
    graph_ = graph;
    // Warms the graph. If that fails, so does the ECU's start.
    solve({.state = std::array<double, mpc_state_size>{}, .reference = reference_});
    controller.reset();
  });
}

void Control::reset() noexcept {
  if (mpc_) mpc_->reset();
  estimator_ = {};
}

void Control::track(Tick tick, Sample<VehicleState> state, Sample<ReferencePath> path,
                    Sample<ActorWeights> actor, Plan& plan, Experience& experience) noexcept {
  if (!state || !path) return;
  const double elapsed_s = seconds(tick.period * (tick.skipped + 1));
  VehicleState car = *state;
  car.pose = dead_reckon(car, seconds(tick.now - state.captured()));
  estimator_.update(car, elapsed_s, estimation_);
  // The tyres put two lags between steering and course. Planning from where the car will be after
  // them is what keeps a kinematic model stable at speed.
  car.pose = dead_reckon(estimator_.car(), 2 * tyre_lag_s(car));
  const auto cursor = PathCursor::nearest(*path, car.pose);
  if (!cursor) return;

  const double speed_mps = std::max(car.speed_mps, 0.0F);
  write_reference(*cursor, speed_mps, step_s, limits_, reference_);
  const Features features = features_of(car, preview_from(*cursor, speed_mps));
  const std::array<double, mpc_state_size> start = {
      car.pose.x_m, car.pose.y_m, car.pose.yaw_rad - rear_slip_rad(car), speed_mps,
      car.steering_rad - estimator_.steering_bias_rad()};
  const MpcSolution* solution = solve({.state = start,
                                       .reference = reference_,
                                       .guess = guess_of(actor, features),
                                       .elapsed_s = elapsed_s});
  if (solution == nullptr) return;

  plan.start_ns = (tick.now + delay_).time_since_epoch().count();
  write_steps(*solution, asks_to_stand(reference_), plan);
  experience = {.valid = true,
                .features = features,
                .steering_rad = plan.steps[0].steering_rad,
                .accel_mps2 = plan.steps[0].accel_mps2};
}

void Control::write_steps(const MpcSolution& solution, bool stand, Plan& plan) const noexcept {
  // At a standstill the MPC would creep to mend its position, so the brakes hold the car.
  constexpr double holding_mps2 = -1;
  plan.step_s = step_s;
  for (int k = 0; k < horizon; ++k) {
    const double steering_rad = solution.controls[2 * k] + estimator_.steering_bias_rad();
    const double accel_mps2 = stand ? holding_mps2 : solution.controls[2 * k + 1];
    plan.steps.push_back({static_cast<float>(steering_rad), static_cast<float>(accel_mps2)});
  }
}

std::span<const double> Control::guess_of(Sample<ActorWeights> actor,
                                          const Features& features) noexcept {
  if (!actor || actor->updates == 0) return {};
  const ActorGuess guess = actor_guess(*actor, features);
  if (!std::isfinite(guess.steering_rad) || !std::isfinite(guess.accel_mps2)) return {};
  for (int k = 0; k < horizon; ++k) {
    guess_[2 * k] = std::clamp(guess.steering_rad - estimator_.steering_bias_rad(),
                               -max_steering_rad_, max_steering_rad_);
    guess_[2 * k + 1] =
        std::clamp<double>(guess.accel_mps2, -limits_.slowing_mps2, limits_.speeding_up_mps2);
  }
  return guess_;
}

const MpcSolution* Control::solve(const MpcInput& input) noexcept {
  if (!mpc_) return nullptr;
  mpc_->prepare(input);
  if (graph_ != nullptr && !graph_->replay()) {
    mpc_->reset();
    return nullptr;
  }
  const MpcSolution& solution = mpc_->finish();
  return solution.usable() ? &solution : nullptr;
}

}  // namespace takt::swc
