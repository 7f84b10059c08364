#pragma once

#include "gpu_tasks/mpc/kernel/rollout.hpp"

namespace takt::mpc {

/// Expands dynamics and cost about the trajectory: all stages at once, one entry of `z` a lane.
template <class Model, class Team>
class Linearise {
  using D = Dynamics<Model>;
  using Group = typename Team::template Group<D::width>;
  using Row = typename Group::Values;

 public:
  TAKT_HOST_DEVICE static void run(const Settings& s, Workspace<Model>& work) {
    float parameters[max_parameters];
    TAKT_EACH(i, max_parameters) parameters[i] = s.parameters[i];
    TAKT_SHARE(Group, k, s.horizon + 1) {
      Stage<Model>& stage = work.stage(k);
      expand_cost(s, work, stage);
      if (k < s.horizon) differentiate(stage, parameters, s.dt_s);
    }
  }

  TAKT_HOST_DEVICE static void differentiate(Stage<Model>& stage, const float* parameters,
                                             float dt_s) {
    Dual<Row> z[D::nz];
    TAKT_EACH(i, D::nz) z[i] = {stage.z[i], Group::unit(i)};
    D::advance(z, parameters, dt_s);
    TAKT_EACH(i, D::nx) Group::set_row(stage.jacobian, i, z[i].slopes);
  }

 private:
  TAKT_HOST_DEVICE static void expand_cost(const Settings& s, const Workspace<Model>& work,
                                           Stage<Model>& stage) {
    const Row z = Group::load(stage.z);
    Row curvature = Group::load(stage.weight);
    Row gradient = curvature * (z - Group::load(stage.target));
    if (s.soft) {
      const Row excess = z - clamp(z, Group::load(work.x_min), Group::load(work.x_max));
      const Row weight = if_less(0.0F, excess * excess, Group::load(work.x_weight), 0.0F);
      gradient += weight * excess;
      curvature += weight;
      if constexpr (Pose<Model>::exists) {
        const float outside = corridor_excess(stage, stage.z);
        const float active = outside == 0 ? 0 : s.corridor_weight;
        const Row normal = stage.normal[0] * Group::unit(Pose<Model>::x) +
                           stage.normal[1] * Group::unit(Pose<Model>::y);
        gradient += active * outside * normal;
        curvature += active * normal * normal;
        if (Group::leads()) stage.cross_curvature = active * stage.normal[0] * stage.normal[1];
      }
    }
    Group::store(stage.gradient, gradient);
    Group::store(stage.curvature, curvature);
  }
};

}  // namespace takt::mpc
