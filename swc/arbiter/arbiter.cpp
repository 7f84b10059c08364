#include "swc/arbiter/arbiter.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <takt/component.hpp>

#include "swc/arbiter/follower.hpp"
#include "swc/messages/path.hpp"

namespace takt::swc {
namespace {

using namespace std::chrono_literals;

// A fallback shares no state with its component, so these cannot be parameters.
constexpr Duration stand_in_repeats = 30ms;
constexpr Duration stand_in_coasts = 400ms;
constexpr float stand_in_deceleration_mps2 = 4;
constexpr float stand_in_steering_rate_radps = 0.4F;

/// A contingency serves for this long.
constexpr Duration stop_lifetime = 20ms;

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

bool watching(Sample<BrakeRequest> brake) {
  return brake.validity() == Validity::valid && brake->watching;
}

void add_emergency_braking(Command& command, float deceleration_mps2) {
  if (deceleration_mps2 <= 0) return;
  command.accel_mps2 = std::min(command.accel_mps2, -deceleration_mps2);
  command.emergency_braking = true;
}

float approach(float from, float to, float most) {
  return std::clamp(to, from - most, from + most);
}

/// The last value stands, however old.
template <class T>
T latest(Sample<T> sample) {
  return sample.get() != nullptr ? *sample : T{};
}

double elapsed_s_at(Tick tick) { return seconds(tick.period * (tick.skipped + 1)); }

}  // namespace

void Arbiter::describe(Component<Arbiter>& c) {
  const auto state = c.input<VehicleState>("State").max_age(50ms);
  const auto path = c.input<ReferencePath>("Path").max_age(500ms);
  const auto enable = c.input<Enable>("Enable");
  const auto plan = c.input<Plan>("Plan").max_age(150ms);
  const auto brake = c.input<BrakeRequest>("Brake").max_age(150ms);
  const auto health = c.input<Health>("Health");
  const auto command = c.output<Command>("Command");
  const auto actuation = c.output<Actuation>("Actuation");

  using Thresholds = Modes::Thresholds;
  c.parameter("BrakeOnly", &Arbiter::brake_only_);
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
      .reads(state, path, enable, plan, brake, health)
      .writes(command, actuation)
      .fallback(stand_in);
}

Command Arbiter::decide(Tick tick, Sample<VehicleState> state, Sample<ReferencePath> path,
                        Sample<Enable> enable, Sample<Plan> plan, Sample<BrakeRequest> brake,
                        Sample<Health> health, Actuation& actuation) noexcept {
  Findings found = observe(tick, state, path, plan, brake);
  found.driver = latest(enable);
  found.health = latest(health);
  const Mode mode = modes_.update(tick.now, found, thresholds_);

  if (mode == Mode::standby || command_.mode == Mode::standby) {
    // The rate limit starts from where the wheels are.
    const float wheels_rad = std::clamp(tracker_.car().state().steering_rad, -1.0F, 1.0F);
    command_ = {.steering_rad = brake_only_ ? 0 : wheels_rad, .brake_only = brake_only_};
  }
  if (mode != Mode::standby) {
    PlanStep step = wish(mode, tick.deadline);
    if (tick.now < throttle_from_) step.accel_mps2 = std::min(step.accel_mps2, 0.0F);
    command_ = limited(mode, step, static_cast<float>(elapsed_s_at(tick)));
    add_emergency_braking(command_, emergency_mps2_);
  }
  actuation.command = command_;
  add_contingency(tick, actuation);
  return command_;
}

Findings Arbiter::observe(Tick tick, Sample<VehicleState> state, Sample<ReferencePath> path,
                          Sample<Plan> plan, Sample<BrakeRequest> brake) noexcept {
  if (!tick.dropped) last_published_ = last_deadline_;
  last_deadline_ = tick.deadline;

  tracker_.update(state, tick.now, elapsed_s_at(tick), command_);
  track_request(brake, tick.now);
  const bool has_path = path && !path->points.empty();
  if (has_path && path.time() != path_time_) {
    path_ = *path;
    path_time_ = path.time();
  }
  // A plan from a frozen state is worse than the last one from a true state.
  const bool planning =
      plan.validity() == Validity::valid && !plan->steps.empty() && !tracker_.frozen();
  if (planning) plan_ = *plan;

  return {.sensing = state && !tracker_.frozen() && (has_path || brake_only_) && watching(brake),
          .planning = planning || brake_only_,
          .on_path = brake_only_ || on_path(),
          .silenced = tick.now - last_published_ > stand_in_coasts};
}

void Arbiter::track_request(Sample<BrakeRequest> brake, Instant now) noexcept {
  // Only a check that sees the road may ask for less than before.
  emergency_mps2_ = std::max(demanded_mps2(brake), watching(brake) ? 0 : emergency_mps2_);
  if (emergency_mps2_ > 0) throttle_from_ = now + throttle_pause_;
}

bool Arbiter::on_path() const noexcept {
  const Pose& pose = tracker_.car().state().pose;
  const auto cursor = PathCursor::nearest(path_, pose);
  return cursor && std::abs(relative_to(cursor->point().pose, pose).y_m) <= max_deviation_m_;
}

PlanStep Arbiter::wish(Mode mode, Instant due) const noexcept {
  const float stop_mps2 = std::min(command_.accel_mps2, -stop_deceleration_mps2_);
  if (brake_only_) return {.accel_mps2 = mode == Mode::safe_stop ? stop_mps2 : 0};
  if (const auto step = step_due(plan_, due); step && mode != Mode::safe_stop) return *step;
  return {pursue(path_, tracker_.car(), command_.steering_rad), stop_mps2};
}

Command Arbiter::limited(Mode mode, PlanStep wish, float elapsed_s) const noexcept {
  Command command{.accel_mps2 = wish.accel_mps2, .mode = mode, .brake_only = brake_only_};
  command.steering_rad =
      approach(command_.steering_rad, wish.steering_rad, max_steering_rate_radps_ * elapsed_s);
  if (mode == Mode::safe_stop) return command;
  // Letting go of the throttle is never slowed.
  const float from_mps2 = std::min(command_.accel_mps2, std::max(wish.accel_mps2, 0.0F));
  command.accel_mps2 = approach(from_mps2, wish.accel_mps2, max_jerk_mps3_ * elapsed_s);
  return command;
}

void Arbiter::add_contingency(Tick tick, Actuation& actuation) noexcept {
  constexpr float same_braking_mps2 = 0.5F;
  if (command_.mode == Mode::standby) {
    stop_.contingency.size = 0;
    return;
  }
  if (stop_.contingency.empty() || tick.now - stop_planned_ >= stop_lifetime ||
      command_.accel_mps2 < stop_.contingency[0].accel_mps2 - same_braking_mps2) {
    // It is planned for the middle of its lifetime.
    CarModel car = tracker_.car();
    car.step({command_.steering_rad, command_.accel_mps2}, seconds(stop_lifetime / 2));
    stop_.command = command_;
    plan_stop(path_, car, stop_deceleration_mps2_, stop_);
    stop_planned_ = tick.now;
  }
  reuse_stop(stop_, actuation);
}

Command Arbiter::stand_in(Fault fault, Sample<VehicleState> state, Sample<ReferencePath> path,
                          Sample<Enable> enable, Sample<Plan> plan, Sample<BrakeRequest> brake,
                          Sample<Health> health, Sample<Command> last,
                          Sample<Actuation> last_actuation, Actuation& actuation) noexcept {
  Command& command = actuation.command;
  const Enable driver = latest(enable);
  const Mode mode = latest(last).mode;
  if (mode == Mode::standby || driver.driver_override ||
      (!driver.enabled && mode != Mode::safe_stop)) {
    return command;
  }

  command = *last;
  const Duration away = fault.now - last.time();
  if (away > stand_in_repeats) {
    const auto step = plan ? step_due(*plan, fault.now) : std::nullopt;
    command.accel_mps2 = std::min({command.accel_mps2, step ? step->accel_mps2 : 0, 0.0F});
    command.mode = std::max(command.mode, Mode::degraded);
  }
  if (away > stand_in_coasts || latest(health).level == Health::Level::stop) {
    command.accel_mps2 = std::min(command.accel_mps2, -stand_in_deceleration_mps2);
    command.mode = Mode::safe_stop;
  }
  add_emergency_braking(command, demanded_mps2(brake));

  if (away <= stand_in_repeats || command.brake_only || !state || path.get() == nullptr) {
    reuse_stop(*last_actuation, actuation);
    return command;
  }
  const CarModel car(*state, command.accel_mps2, 0);
  command.steering_rad =
      approach(command.steering_rad, pursue(*path, car, command.steering_rad),
               stand_in_steering_rate_radps * static_cast<float>(seconds(away - stand_in_repeats)));
  plan_stop(*path, car, stand_in_deceleration_mps2, actuation);
  return command;
}

}  // namespace takt::swc
