#include "integration_tests/plant/plant.hpp"

#include <algorithm>
#include <cmath>
#include <new>

#include "integration_tests/plant/car.hpp"
#include "integration_tests/plant/lidar.hpp"
#include "integration_tests/plant/noise.hpp"
#include "integration_tests/plant/road.hpp"
#include "integration_tests/plant/traffic.hpp"
#include "swc/messages/path.hpp"
#include "swc/messages/perception.hpp"

namespace takt::plant {
namespace {

using namespace std::chrono_literals;

constexpr Duration actuator_timeout = 100ms;
constexpr float timeout_accel_mps2 = -4;
constexpr Duration standby_patience = 30s;

swc::PathPoint starting_line(const Scenario& scenario, const Road& road) {
  swc::PathPoint line = road.at(scenario.ego_start_m);
  line.speed_mps = static_cast<float>(scenario.ego_speed_mps);
  return line;
}

void blur(swc::Pose& pose, Noise& noise, double position_m, double yaw_rad) {
  pose.x_m += noise(position_m);
  pose.y_m += noise(position_m);
  pose.yaw_rad = swc::wrap_angle(pose.yaw_rad + noise(yaw_rad));
}

}  // namespace

class Plant::World {
 public:
  explicit World(const Scenario& scenario)
      : scenario_(scenario),
        road_(scenario.track, scenario.speed_limit_mps),
        car_(scenario.car, starting_line(scenario, road_)),
        lidar_(scenario.lidar_points, Noise(scenario.seed, ~std::uint64_t{0})),
        position_{.station_m = scenario.ego_start_m} {
    place_targets(scenario_, road_, elapsed_, car_.motion().pose, position_, traffic_);
    outcome_.final_speed_mps = scenario.ego_speed_mps;
  }

  void receive(const swc::Command& command, Instant arrival) {
    if (outcome_.finished) return;
    if (started_) {
      note_silence(arrival);
      if (command.mode != command_.mode) ++outcome_.mode_changes;
    } else if (command.mode == swc::Mode::standby) {
      return;
    } else {
      started_ = arrival;
      outcome_.started = true;
    }
    ++outcome_.commands;
    if (command.emergency_braking && !command_.emergency_braking) ++outcome_.emergency_brakings;
    outcome_.final_mode = command.mode;
    command_ = command;
    command_time_ = arrival;
  }

  void step(Sensors& out) {
    if (!started_) {
      outcome_.finished = now_ >= Instant(standby_patience);
    } else if (now_ > *started_ && !outcome_.finished) {
      drive();
      keep_score();
    }
    publish<swc::VehicleState>(out, Port::state, 10ms);
    publish<swc::Objects>(out, Port::objects, 20ms);
    publish<swc::ReferencePath>(out, Port::path, 50ms);
    publish<swc::Cloud>(out, Port::cloud, 50ms);
    publish<swc::Enable>(out, Port::enable, 50ms);
    now_ += Car::step_time;
  }

  [[nodiscard]] Instant next_step() const { return now_; }
  [[nodiscard]] std::optional<Instant> started() const { return started_; }
  [[nodiscard]] const Outcome& outcome() const { return outcome_; }

 private:
  void note_silence(Instant until) {
    outcome_.longest_command_gap_s =
        std::max(outcome_.longest_command_gap_s, seconds(until - command_time_));
  }

  void drive() {
    if (command_.mode == swc::Mode::standby) {
      car_.step(car_.state().steering_rad, 0);
    } else if (now_ - command_time_ > actuator_timeout) {
      car_.step(command_.steering_rad, std::min(command_.accel_mps2, timeout_accel_mps2));
    } else {
      car_.step(command_.steering_rad, command_.accel_mps2);
    }
    elapsed_ += Car::step_time;
    position_ = road_.locate(car_.motion().pose, position_.station_m);
    place_targets(scenario_, road_, elapsed_, car_.motion().pose, position_, traffic_);
  }

  void keep_score() {
    Outcome& o = outcome_;
    o.elapsed_s = seconds(elapsed_);
    o.progress = std::min(o.elapsed_s / seconds(scenario_.duration), 1.0);
    o.collision = traffic_.collision;
    o.finished = o.collision || elapsed_ >= scenario_.duration;

    o.final_lateral_error_m = std::abs(position_.lateral_m);
    o.max_lateral_error_m = std::max(o.max_lateral_error_m, o.final_lateral_error_m);
    squared_error_m2s_ += position_.lateral_m * position_.lateral_m * seconds(Car::step_time);
    o.rms_lateral_error_m = std::sqrt(squared_error_m2s_ / o.elapsed_s);
    o.distance_m = position_.station_m - scenario_.ego_start_m;
    o.final_speed_mps = car_.state().speed_mps;
    if (traffic_.gap_m >= 0 && (o.min_gap_m < 0 || traffic_.gap_m < o.min_gap_m)) {
      o.min_gap_m = traffic_.gap_m;
    }
    if (road_.closed() && o.lap_time_s == 0 && o.distance_m >= road_.length_m()) {
      o.lap_time_s = o.elapsed_s;
    }
    o.mode_time_s.at(static_cast<int>(command_.mode)) += seconds(Car::step_time);
    if (o.finished) note_silence(now_);
  }

  template <class T>
  void publish(Sensors& out, Port port, Duration period) {
    const Duration time = now_.time_since_epoch();
    if (time % period != Duration::zero()) return;
    void* buffer = out.loan(port);
    if (buffer == nullptr) return;
    // Each sample has a stream of its own, so dropping one changes no other.
    Noise noise(scenario_.seed, time.count() + static_cast<int>(port));
    measure(*new (buffer) T, noise);
    out.send(port);
  }

  void measure(swc::VehicleState& state, Noise& noise) const {
    state = car_.state();
    blur(state.pose, noise, 0.02, 0.001);
    if (state.speed_mps > 0) state.speed_mps = std::abs(state.speed_mps + noise(0.02));
    state.yaw_rate_radps += noise(0.002);
    state.steering_rad += noise(0.0002);
    state.accel_mps2 += noise(0.05);
  }

  void measure(swc::Objects& seen, Noise& noise) const {
    for (swc::TrackedObject object : traffic_.nearby.objects) {
      blur(object.pose, noise, 0.05, 0.002);
      object.speed_mps += noise(0.05);
      object.accel_mps2 += noise(0.1);
      seen.objects.push_back(object);
    }
  }

  void measure(swc::ReferencePath& path, Noise& /*noise*/) const {
    constexpr int behind = 3;
    constexpr double gentle_stop_mps2 = 3;
    const double speed = std::max<double>(car_.state().speed_mps, 15);
    const double reach_m = 2 * speed + speed * speed / (2 * gentle_stop_mps2);
    // Points keep their places from one sample to the next, so the line does not shimmer.
    const double spacing_m = std::ceil(reach_m / (path.points.capacity - behind - 2));
    const double first = std::floor(position_.station_m / spacing_m) - behind;
    for (int i = 0; i <= behind + 1 + reach_m / spacing_m; ++i) {
      path.points.push_back(road_.at((first + i) * spacing_m));
    }
  }

  void measure(swc::Cloud& cloud, Noise& noise) {
    cloud.origin = car_.motion().pose;
    for (const swc::TrackedObject& object : traffic_.nearby.objects) show_to_lidar(object);
    if (scenario_.barriers) show_barriers_to_lidar();
    lidar_.scan(noise, cloud);
    blur(cloud.origin, noise, 0.02, 0.001);
  }

  static void measure(swc::Enable& enable, Noise& /*noise*/) { enable.enabled = true; }

  void show_to_lidar(const swc::TrackedObject& object) {
    const swc::Pose centre = swc::relative_to(car_.motion().pose, object.pose);
    const auto corner = [&](int i) {
      return swc::offset_from(centre, (i % 4 < 2 ? 0.5 : -0.5) * object.length_m,
                              ((i + 1) % 4 < 2 ? 0.5 : -0.5) * object.width_m);
    };
    for (int i = 0; i < 4; ++i) lidar_.add(Lidar::Wall::car, corner(i), corner(i + 1));
  }

  void show_barriers_to_lidar() {
    constexpr double panel_m = 2;
    const double first_m = panel_m * std::floor(position_.station_m / panel_m);
    std::array<swc::Pose, 2> last_posts;
    for (int i = 0; i * panel_m < Lidar::range_m; ++i) {
      const double station_m = first_m + i * panel_m;
      const swc::Pose centre = swc::relative_to(car_.motion().pose, road_.at(station_m).pose);
      const TrackPoint& widths = road_.widths_at(station_m);
      const std::array posts = {swc::offset_from(centre, 0, widths.left_m),
                                swc::offset_from(centre, 0, -widths.right_m)};
      for (std::size_t side = 0; i > 0 && side < posts.size(); ++side) {
        lidar_.add(Lidar::Wall::barrier, last_posts[side], posts[side]);
      }
      last_posts = posts;
    }
  }

  Scenario scenario_;
  Road road_;
  Car car_;
  Lidar lidar_;
  RoadPosition position_;
  Traffic traffic_;

  Instant now_;
  std::optional<Instant> started_;
  Duration elapsed_{};  ///< On the scenario's clock.
  swc::Command command_;
  Instant command_time_;
  double squared_error_m2s_ = 0;
  Outcome outcome_;
};

const std::array<SensorPort, 5>& sensor_ports() {
  static const std::array<SensorPort, 5> ports = {{{"State", &port_type<swc::VehicleState>()},
                                                   {"Path", &port_type<swc::ReferencePath>()},
                                                   {"Objects", &port_type<swc::Objects>()},
                                                   {"Cloud", &port_type<swc::Cloud>()},
                                                   {"Enable", &port_type<swc::Enable>()}}};
  return ports;
}

Plant::Plant(const Scenario& scenario) : world_(std::make_unique<World>(scenario)) {}
Plant::~Plant() = default;

void Plant::receive(const swc::Command& command, Instant arrival) noexcept {
  const bool sane = std::isfinite(command.steering_rad) && std::isfinite(command.accel_mps2) &&
                    command.mode <= swc::Mode::safe_stop;
  if (sane) world_->receive(command, arrival);
}

Instant Plant::next_step() const noexcept { return world_->next_step(); }
void Plant::step(Sensors& out) { world_->step(out); }
std::optional<Instant> Plant::started() const noexcept { return world_->started(); }
bool Plant::finished() const noexcept { return world_->outcome().finished; }
Outcome Plant::outcome() const noexcept { return world_->outcome(); }

}  // namespace takt::plant
