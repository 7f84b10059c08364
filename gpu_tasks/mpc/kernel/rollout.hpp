#pragma once

#include "gpu_tasks/mpc/kernel/workspace.hpp"

namespace takt::mpc {

/// How far a pose lies outside the corridor, positive to the left.
template <class Model, class Number>
TAKT_HOST_DEVICE Number corridor_excess(const Stage<Model>& stage, const Number* z) {
  using P = Pose<Model>;
  const Number offset = stage.normal[0] * (z[P::x] - stage.target[P::x]) +
                        stage.normal[1] * (z[P::y] - stage.target[P::y]);
  return offset - clamp(offset, -stage.right_m, stage.left_m);
}

/// The forward pass: follows the feedback law at every step size, one a lane, and sums the costs.
template <class Model, class Team>
class Rollout {
  using D = Dynamics<Model>;
  using Group = typename Team::template Group<trials>;
  using Values = typename Group::Values;

 public:
  TAKT_HOST_DEVICE static void run(const Settings& s, Workspace<Model>& work) {
    if (Group::first() != 0) return;
    float parameters[max_parameters];
    TAKT_EACH(i, max_parameters) parameters[i] = s.parameters[i];
    const Values step_size = Group::load(work.step_size);
    Values z[D::nz];
    TAKT_EACH(i, D::nx) z[i] = work.start[i];
    TAKT_EACH(m, D::nu) z[D::nx + m] = work.stage(0).previous[m];

    Values cost = 0.0F;
    for (int k = 0; k < s.horizon; ++k) {
      Stage<Model>& stage = work.stage(k);
      if (s.soft) cost += soft_cost(s, work, stage, z);
      cost += choose_control(s, stage, step_size, z);
      cost += tracking_cost(stage, z);
      TAKT_EACH(i, D::nz) Group::store(stage.trial[i], z[i]);
      D::advance(z, parameters, s.dt_s);
    }
    Stage<Model>& last = work.stage(s.horizon);
    if (s.soft) cost += soft_cost(s, work, last, z);
    cost += tracking_cost(last, z);
    TAKT_EACH(i, D::nz) Group::store(last.trial[i], z[i]);
    Group::store(work.trial_cost, cost);
  }

 private:
  /// Replaces the control before by this stage's, and returns the cost of its rate.
  TAKT_HOST_DEVICE static Values choose_control(const Settings& s, const Stage<Model>& stage,
                                                const Values& step_size, Values (&z)[D::nz]) {
    Values u[D::nu];
    TAKT_EACH(m, D::nu) u[m] = step_size * stage.step[m];
    TAKT_EACH(i, D::nx) TAKT_EACH(m, D::nu) u[m] += stage.gain[m][i] * (z[i] - stage.z[i]);
    TAKT_EACH(m, D::nu) u[m] += stage.z[D::nx + m];

    Values cost = 0.0F;
    if (s.rated) {
      constexpr auto anchors = D::anchors();
      TAKT_EACH(m, D::nu) {
        TAKT_EACH(n, D::nu) u[m] += stage.gain[m][D::nx + n] * (z[D::nx + n] - stage.previous[n]);
        const Values& anchor = z[anchors[m]];
        u[m] = clamp(u[m], anchor - stage.rate_room[m], anchor + stage.rate_room[m]);
        const Values change = clamp(u[m], s.u_min[m], s.u_max[m]) - anchor;
        cost += stage.rate_weight[m] * change * change;
      }
    }
    TAKT_EACH(m, D::nu) z[D::nx + m] = clamp(u[m], s.u_min[m], s.u_max[m]);
    return cost;
  }

  TAKT_HOST_DEVICE static Values tracking_cost(const Stage<Model>& stage, const Values* z) {
    Values cost = 0.0F;
    TAKT_EACH(i, D::nz) {
      const Values error = z[i] - stage.target[i];
      cost += stage.weight[i] * error * error;
    }
    return cost;
  }

  TAKT_HOST_DEVICE static Values soft_cost(const Settings& s, const Workspace<Model>& work,
                                           const Stage<Model>& stage, const Values* z) {
    Values cost = 0.0F;
    TAKT_EACH(i, D::nx) {
      const Values excess = z[i] - clamp(z[i], work.x_min[i], work.x_max[i]);
      cost += work.x_weight[i] * excess * excess;
    }
    if constexpr (Pose<Model>::exists) {
      const Values excess = corridor_excess(stage, z);
      cost += s.corridor_weight * excess * excess;
    }
    return cost;
  }
};

}  // namespace takt::mpc
