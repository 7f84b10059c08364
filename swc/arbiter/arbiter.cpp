#include "swc/arbiter/arbiter.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <takt/component.hpp>

#include "swc/arbiter/follower.hpp"
#include "swc/messages/body.hpp"
#include "swc/messages/odometry.hpp"
#include "swc/messages/path.hpp"

namespace takt::swc {
namespace {

using namespace std::chrono_literals;

// A fallback shares no state with its component, so these cannot be parameters.
constexpr Duration stand_in_repeats = 30ms;
constexpr Duration stand_in_coasts = 400ms;
constexpr float stand_in_deceleration_mps2 = 4;
constexpr float stand_in_steering_rate_radps = 0.4F;

std::optional<PlanStep> step_due(const Plan& plan, Instant due) {
  if (plan.step_s <= 0) return std::nullopt;
  const double index = std::max(seconds(due - Instant(Duration(plan.start_ns))) / plan.step_s, 0.0);
  if (index >= plan.steps.size) return std::nullopt;
  return plan.steps[static_cast<std::size_t>(index)];
}

/// Stale or not: a request to brake stands until it is withdrawn.
float demanded_mps2(Sample<BrakeRequest> brake) {
  return brake.get() != nullptr && brake->brake ? brake->deceleration_mps2 : 0;
}

void add_emergency_braking(Command& command, float deceleration_mps2) {
  if (deceleration_mps2 <= 0) return;
  command.accel_mps2 = std::min(command.accel_mps2, -deceleration_mps2);
  command.emergency_braking = true;
}

float approach(float from, float to, float most) {
  return std::clamp(to, from - most, from + most);
}

}  // namespace

void Arbiter::describe(Component<Arbiter>& c) {
  const auto state = c.input<VehicleState>("State").max_age(50ms);
  const auto path = c.input<ReferencePath>("Path").max_age(500ms);
  const auto enable = c.input<Enable>("Enable");
  const auto plan = c.input<Plan>("Plan").max_age(150ms);
  const auto brake = c.input<BrakeRequest>("Brake").max_age(150ms);
  const auto command = c.output<Command>("Command");

  using Thresholds = Modes::Thresholds;
  c.parameter("InputGrace", &Arbiter::thresholds_, &Thresholds::input_grace).range(0, 10);
  c.parameter("InputTimeout", &Arbiter::thresholds_, &Thresholds::input_timeout).range(0, 10);
  c.parameter("PlanTimeout", &Arbiter::thresholds_, &Thresholds::plan_timeout).range(0, 10);
  c.parameter("Recovery", &Arbiter::thresholds_, &Thresholds::recovery).range(0, 60);
  c.parameter("MaxDeviation", &Arbiter::max_deviation_m_).unit("m").range(0.1, 100);
  c.parameter("StopDeceleration", &Arbiter::stop_deceleration_mps2_).unit("m/s2").range(1, 10);
  c.parameter("MaxSteeringRate", &Arbiter::max_steering_rate_radps_).unit("rad/s").range(0.05, 10);
  c.parameter("MaxJerk", &Arbiter::max_jerk_mps3_).unit("m/s3").range(1, 1000);
  c.parameter("ThrottlePause", &Arbiter::throttle_pause_).range(0, 60);

  c.runnable<&Arbiter::decide>("Decide")
      .reads(state, path, enable, plan, brake)
      .writes(command)
      .fallback(stand_in);
}

Command Arbiter::decide(Tick tick, Sample<VehicleState> state, Sample<ReferencePath> path,
                        Sample<Enable> enable, Sample<Plan> plan,
                        Sample<BrakeRequest> brake) noexcept {
  const auto elapsed_s = static_cast<float>(seconds(tick.period * (tick.skipped + 1)));
  if (!tick.dropped) last_published_ = last_deadline_;
  last_deadline_ = tick.deadline;

  const bool has_path = path && !path->points.empty();
  if (has_path && path.time() != path_time_) {
    path_ = *path;
    path_time_ = path.time();
  }
  const bool planning = plan.validity() == Validity::valid && !plan->steps.empty();
  if (planning) plan_ = *plan;
  track_car(state, elapsed_s);
  track_request(brake, tick.now);

  const Health health{
      .enabled = enable.get() != nullptr && enable->enabled,
      .sensing = state && has_path && brake.validity() == Validity::valid && brake->watching,
      .planning = planning,
      .on_path = on_path(),
      .silenced = tick.now - last_published_ > stand_in_coasts};
  const Mode mode = modes_.update(tick.now, health, thresholds_);
  if (mode == Mode::standby || command_.mode == Mode::standby) {
    // The rate limit starts from where the wheels are.
    command_ = {.steering_rad = std::clamp(car_.steering_rad, -1.0F, 1.0F)};
  }
  if (mode == Mode::standby) return command_;

  PlanStep step = wish(mode, tick.deadline);
  if (tick.now < throttle_from_) step.accel_mps2 = std::min(step.accel_mps2, 0.0F);
  command_ = limited(mode, step, elapsed_s);
  add_emergency_braking(command_, emergency_mps2_);
  return command_;
}

void Arbiter::track_car(Sample<VehicleState> state, float elapsed_s) noexcept {
  if (state) {
    car_ = *state;
    return;
  }
  // Without the sensor, assume that the car does as it is told.
  car_.pose = dead_reckon(car_, elapsed_s);
  car_.speed_mps = std::max(car_.speed_mps + command_.accel_mps2 * elapsed_s, 0.0F);
  car_.yaw_rate_radps =
      static_cast<float>(car_.speed_mps * std::tan(command_.steering_rad) / body::wheelbase_m);
}

void Arbiter::track_request(Sample<BrakeRequest> brake, Instant now) noexcept {
  // Only a check that sees the road may ask for less than before.
  const bool trusted = brake.validity() == Validity::valid && brake->watching;
  emergency_mps2_ = std::max(demanded_mps2(brake), trusted ? 0 : emergency_mps2_);
  if (emergency_mps2_ > 0) throttle_from_ = now + throttle_pause_;
}

bool Arbiter::on_path() const noexcept {
  const auto cursor = PathCursor::nearest(path_, car_.pose);
  return cursor && std::abs(relative_to(cursor->point().pose, car_.pose).y_m) <= max_deviation_m_;
}

PlanStep Arbiter::wish(Mode mode, Instant due) const noexcept {
  if (const auto step = step_due(plan_, due); step && mode != Mode::safe_stop) return *step;
  return {.steering_rad = pursue(path_, car_).value_or(command_.steering_rad),
          .accel_mps2 = std::min(command_.accel_mps2, -stop_deceleration_mps2_)};
}

Command Arbiter::limited(Mode mode, PlanStep wish, float elapsed_s) const noexcept {
  Command command{.accel_mps2 = wish.accel_mps2, .mode = mode};
  command.steering_rad =
      approach(command_.steering_rad, wish.steering_rad, max_steering_rate_radps_ * elapsed_s);
  if (mode == Mode::safe_stop) return command;
  // Letting go of the throttle is never slowed.
  const float from_mps2 = std::min(command_.accel_mps2, std::max(wish.accel_mps2, 0.0F));
  command.accel_mps2 = approach(from_mps2, wish.accel_mps2, max_jerk_mps3_ * elapsed_s);
  return command;
}

Command Arbiter::stand_in(Fault fault, Sample<VehicleState> state, Sample<ReferencePath> path,
                          Sample<Enable> enable, Sample<Plan> plan, Sample<BrakeRequest> brake,
                          Sample<Command> last) noexcept {
  if (last.get() == nullptr || last->mode == Mode::standby) return {};
  if (enable.get() != nullptr && !enable->enabled && last->mode != Mode::safe_stop) return {};

  Command command = *last;
  const Duration away = fault.now - last.time();
  if (away > stand_in_repeats) {
    const auto step = plan ? step_due(*plan, fault.now) : std::nullopt;
    command.accel_mps2 = std::min({command.accel_mps2, step ? step->accel_mps2 : 0, 0.0F});
    command.mode = std::max(command.mode, Mode::degraded);
    const auto steering = state && path.get() != nullptr ? pursue(*path, *state) : std::nullopt;
    command.steering_rad = approach(
        command.steering_rad, steering.value_or(command.steering_rad),
        stand_in_steering_rate_radps * static_cast<float>(seconds(away - stand_in_repeats)));
  }
  if (away > stand_in_coasts) {
    command.accel_mps2 = std::min(command.accel_mps2, -stand_in_deceleration_mps2);
    command.mode = Mode::safe_stop;
  }
  add_emergency_braking(command, demanded_mps2(brake));
  return command;
}

}  // namespace takt::swc
