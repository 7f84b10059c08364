#pragma once

#include "gpu_tasks/mpc/kernel/box_qp.hpp"
#include "gpu_tasks/mpc/kernel/workspace.hpp"

namespace takt::mpc {

/// The backward pass. Each lane holds one column of every matrix.
///
/// With rates, the cost to go also depends on the control before. That takes the lanes which the
/// stage's own control had until the QP removed it, so rates need no wider matrices.
template <class Model, class Team>
class Riccati {
  using D = Dynamics<Model>;
  using Group = typename Team::template Group<D::width>;
  using Row = typename Group::Values;
  static constexpr int nx = D::nx, nu = D::nu, nz = D::nz;

 public:
  /// Leaves a feedback law in the stages. Unless `boxed`, it ignores the limits of the controls.
  TAKT_HOST_DEVICE static void run(const Settings& s, Workspace<Model>& work, float damping,
                                   bool boxed) {
    if (Group::first() != 0) return;
    const Stage<Model>& last = work.stage(s.horizon);
    TAKT_EACH(i, nz) Group::store(work.value[i], cost_curvature(last, i));
    Group::store(work.value_gradient, Group::load(last.gradient));

    float saving = 0;
    for (int k = s.horizon - 1; k >= 0; --k) {
      Group::sync();
      Riccati pass(s, work, work.stage(k));
      pass.expand();
      pass.pose_qp(damping, boxed);
      saving += pass.solve_qp();
      pass.update_value();
    }
    if (Group::leads()) work.predicted_saving = saving;
  }

 private:
  TAKT_HOST_DEVICE Riccati(const Settings& s, Workspace<Model>& work, Stage<Model>& stage)
      : s_(s), work_(work), stage_(stage) {}

  /// Row `i` of the stage cost's Hessian, right up to the diagonal.
  TAKT_HOST_DEVICE static Row cost_curvature(const Stage<Model>& stage, int i) {
    Row row = Group::load(stage.curvature) * Group::unit(i);
    if constexpr (Pose<Model>::exists) {
      if (i == Pose<Model>::y) row += stage.cross_curvature * Group::unit(Pose<Model>::x);
    }
    return row;
  }

  [[nodiscard]] TAKT_HOST_DEVICE float value(int i, int j) const {
    return i > j ? work_.value[i][j] : work_.value[j][i];
  }

  /// The stage's cost plus the next cost to go, to second order in z: l + F'VF.
  TAKT_HOST_DEVICE void expand() {
    constexpr auto reach = D::reach();
    Row f[nx];
    TAKT_EACH(i, nx) f[i] = Group::load(stage_.jacobian[i]);
    gradient_ = Group::load(stage_.gradient);
    TAKT_EACH(a, nz) hessian_[a] = cost_curvature(stage_, a);
    TAKT_EACH(i, nx) {
      gradient_ += work_.value_gradient[i] * f[i];
      Row vf = value(i, 0) * f[0];
      TAKT_EACH(j, nx - 1) vf += value(i, j + 1) * f[j + 1];
      TAKT_EACH(a, nz) if (reach[i] >> a & 1U) hessian_[a] += stage_.jacobian[i][a] * vf;
    }
    if (s_.rated) expand_through_next_rate(f);
    TAKT_EACH(m, nu) Group::store(work_.control_rows[m], hessian_[nx + m]);
    Group::store(work_.stage_gradient, gradient_);
    Group::sync();
  }

  /// This stage's control is the next one's control before.
  TAKT_HOST_DEVICE void expand_through_next_rate(const Row (&f)[nx]) {
    TAKT_EACH(m, nu) {
      gradient_ += work_.value_gradient[nx + m] * Group::unit(nx + m);
      TAKT_EACH(i, nx) hessian_[nx + m] += value(nx + m, i) * f[i];
      TAKT_EACH(n, m + 1) {
        float entry = value(nx + m, nx + n);
        TAKT_EACH(i, nx) entry += stage_.jacobian[i][nx + m] * value(nx + n, i);
        hessian_[nx + m] += entry * Group::unit(nx + n);
      }
    }
  }

  TAKT_HOST_DEVICE void pose_qp(float damping, bool boxed) {
    TAKT_EACH(m, nu) {
      TAKT_EACH(n, m + 1) qp_.hessian[m][n] = qp_.hessian[n][m] = work_.control_rows[m][nx + n];
      qp_.gradient[m] = work_.stage_gradient[nx + m];
      qp_.low[m] = s_.u_min[m];
      qp_.high[m] = s_.u_max[m];
    }
    if (s_.rated) pose_rates();
    TAKT_EACH(m, nu) {
      qp_.hessian[m][m] *= 1 + damping;
      qp_.low[m] = boxed ? qp_.low[m] - stage_.z[nx + m] : -unbounded;
      qp_.high[m] = boxed ? qp_.high[m] - stage_.z[nx + m] : unbounded;
    }
  }

  /// Adds this stage's rate cost and limits, and hands the control's lanes to the control before.
  TAKT_HOST_DEVICE void pose_rates() {
    constexpr auto anchors = D::anchors();
    Row states_only = 1.0F;
    TAKT_EACH(m, nu) states_only = states_only - Group::unit(nx + m);
    gradient_ = gradient_ * states_only;
    TAKT_EACH(m, nu) {
      const float weight = stage_.rate_weight[m];
      const float anchor = anchors[m] < nx ? stage_.z[anchors[m]] : stage_.previous[m];
      const float pull = weight * (stage_.z[nx + m] - anchor);
      qp_.hessian[m][m] += weight;
      qp_.gradient[m] += pull;
      gradient_ = gradient_ - pull * Group::unit(anchors[m]);
      hessian_[nx + m] = hessian_[nx + m] * states_only - weight * Group::unit(anchors[m]);

      const float low = anchor - stage_.rate_room[m];
      const float high = anchor + stage_.rate_room[m];
      qp_.low[m] = clamp(low, s_.u_min[m], s_.u_max[m]);
      qp_.high[m] = clamp(high, s_.u_min[m], s_.u_max[m]);
      low_is_rate_[m] = qp_.low[m] == low;
      high_is_rate_[m] = qp_.high[m] == high;
    }
  }

  /// Returns what the step is predicted to save.
  TAKT_HOST_DEVICE float solve_qp() {
    float before[nu];
    TAKT_EACH(m, nu) before[m] = qp_.gradient[m];
    qp_.solve();
    float saving = 0;
    TAKT_EACH(m, nu) saving -= qp_.step[m] * (before[m] + qp_.gradient[m]);
    if (Group::leads()) TAKT_EACH(m, nu) stage_.step[m] = qp_.step[m];
    return saving;
  }

  TAKT_HOST_DEVICE void update_value() {
    Row gain[nu];
    if (s_.rated) {
      gain_with_rates(gain);
    } else {
      TAKT_EACH(m, nu) gain[m] = -hessian_[nx + m];
      qp_.solve_free(gain);
    }
    TAKT_EACH(m, nu) {
      gradient_ += qp_.step[m] * hessian_[nx + m];
      TAKT_EACH(i, nx) hessian_[i] += work_.control_rows[m][i] * gain[m];
    }
    TAKT_EACH(i, nx) Group::store(work_.value[i], hessian_[i]);
    TAKT_EACH(m, nu) Group::store(stage_.gain[m], gain[m]);
    Group::store(work_.value_gradient, gradient_);
  }

  /// A control that is held at its rate limit moves with its anchor. Also adds what the anchors
  /// contribute to the cost to go.
  TAKT_HOST_DEVICE void gain_with_rates(Row (&gain)[nu]) {
    constexpr auto anchors = D::anchors();
    float follows[nu];
    TAKT_EACH(m, nu) {
      follows[m] = (qp_.side[m] < 0 && low_is_rate_[m]) || (qp_.side[m] > 0 && high_is_rate_[m]);
    }
    TAKT_EACH(m, nu) {
      gain[m] = -hessian_[nx + m];
      TAKT_EACH(n, nu) gain[m] += -(qp_.hessian[m][n] * follows[n]) * Group::unit(anchors[n]);
    }
    qp_.solve_free(gain);
    TAKT_EACH(m, nu) gain[m] += follows[m] * Group::unit(anchors[m]);

    TAKT_EACH(m, nu) {
      const Row anchor = Group::unit(anchors[m]);
      Row residual = hessian_[nx + m];
      TAKT_EACH(n, nu) residual += qp_.hessian[m][n] * gain[n];
      const Row row = stage_.rate_weight[m] * (anchor - gain[m]) + follows[m] * residual;
      gradient_ += follows[m] * qp_.gradient[m] * anchor;
      if (anchors[m] < nx) hessian_[anchors[m]] += row;
      Group::store(work_.value[nx + m], anchors[m] < nx ? Row(0.0F) : row);
    }
  }

  const Settings& s_;
  Workspace<Model>& work_;
  Stage<Model>& stage_;
  Row hessian_[nz];
  Row gradient_;
  BoxQp<nu> qp_;
  bool low_is_rate_[nu] = {}, high_is_rate_[nu] = {};
};

}  // namespace takt::mpc
