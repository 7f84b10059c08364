#pragma once

#include "gpu_tasks/mpc/kernel/dynamics.hpp"

// The solver is written once, for a `Team`: one core with its vector registers, or a thread block.
//
//   Team::sync()           waits for the whole team
//   Team::Group<n>         n lanes of it, which work in step
//     Values               one number in each lane
//     first(), stride()    this group's share of a loop
//     load(), store()      n floats, one a lane
//     unit(j)              1 in lane j and 0 in the others
//     leads()              true in one thread of the group
//     sync()               makes the first group's stores visible to all of its lanes

/// A loop whose turns are shared out among the groups of a team.
#define TAKT_SHARE(Group, index, count) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
  for (int index = Group::first(); index < (count); index += Group::stride())

namespace takt::mpc {

/// Step sizes that the line search tries at once.
inline constexpr int trials = 8;

/// One step of the horizon. Derivatives of the cost are halved throughout.
template <class Model>
struct alignas(32) Stage {
  using D = Dynamics<Model>;

  float z[D::width];
  float target[D::width], weight[D::width];
  float gradient[D::width], curvature[D::width];
  float jacobian[D::nx][D::width];
  /// By the state, and then by the control before.
  float gain[D::nu][D::width];
  float trial[D::nz][trials];
  float step[D::nu];
  float rate_weight[D::nu], rate_room[D::nu];
  float previous[D::nu];
  float normal[2], left_m, right_m;  ///< Of the corridor.
  float cross_curvature;             ///< Between its two positions.
};

/// All that a start works on. N + 1 stages follow it in memory.
template <class Model>
struct alignas(32) Workspace {
  using D = Dynamics<Model>;

  /// The cost to go, by the state and the control before. Only the lower triangle is read.
  float value[D::nz][D::width], value_gradient[D::width];
  /// Lets all lanes see the control's rows of one stage's expansion.
  float control_rows[D::nu][D::width], stage_gradient[D::width];
  float x_min[D::width], x_max[D::width], x_weight[D::width];
  float trial_cost[trials], step_size[trials];
  float start[D::nx];
  float predicted_saving;
  int message;  ///< From one thread to its team.

  TAKT_HOST_DEVICE Stage<Model>& stage(int k) {
    return reinterpret_cast<Stage<Model>*>(this + 1)[k];
  }
  TAKT_HOST_DEVICE static std::size_t bytes(int horizon) {
    return sizeof(Workspace) + (horizon + 1) * sizeof(Stage<Model>);
  }
};

}  // namespace takt::mpc
