#pragma once

#include <cmath>

#include "gpu_tasks/mpc/kernel/job.hpp"

namespace takt::mpc {

TAKT_HOST_DEVICE double whole_turns(double angle) {
  constexpr double turn = 6.283185307179586;
  return fabs(angle) > turn / 2 ? turn * rint(angle / turn) : 0;
}

/// Moves a column of the reference on by the delay, along straight lines between its rows.
TAKT_HOST_DEVICE void skip_delay(const Settings& s, float* column) {
  const float last = column[s.horizon * s.states];
  const float last_change = last - column[(s.horizon - 1) * s.states];
  for (int k = 0; k <= s.horizon; ++k) {
    const float at = k + s.delay_steps;
    if (at >= s.horizon) {
      column[k * s.states] = last + (at - s.horizon) * last_change;
    } else {
      const int row = static_cast<int>(at);
      const float before = column[row * s.states];
      column[k * s.states] = before + (at - row) * (column[(row + 1) * s.states] - before);
    }
  }
}

/// Writes column `i` of a problem, in a frame where floats are precise: a position is taken from
/// the state's, and an angle loses whole turns, so that it never jumps from one row to the next.
/// Returns what was subtracted, or NaN if an input is not finite; no kernel then iterates.
template <class Numbers>
TAKT_HOST_DEVICE double localise(const Settings& s, int i, const Numbers& state,
                                 const Numbers& reference, int reference_rows, float* problem) {
  const bool is_angle = s.kinds[i] == MpcState::angle || s.kinds[i] == MpcState::heading;
  const double origin = s.kinds[i] == MpcState::position ? state[i]
                        : is_angle                       ? whole_turns(state[i])
                                                         : 0;
  double value = state[i] - origin;
  const auto start = static_cast<float>(value);
  bool finite = fabsf(start) < unbounded;

  float* const column = problem + ProblemRows::reference * s.states + i;
  const int first_row = s.horizon + 1 - reference_rows;
  column[0] = start;
  for (int row = 0; row < reference_rows; ++row) {
    const double next = reference[row * s.states + i] - origin;
    value = is_angle ? next - whole_turns(next - value) : next;
    column[(first_row + row) * s.states] = static_cast<float>(value);
    finite &= fabsf(static_cast<float>(value)) < unbounded;
  }
  if (s.delay_steps > 0) skip_delay(s, column);

  // Bounds on an angle apply to it as it lies in [-π, π] at the start.
  const double bound_origin = is_angle ? 0 : origin;
  problem[ProblemRows::lower * s.states + i] = static_cast<float>(s.x_min[i] - bound_origin);
  problem[ProblemRows::upper * s.states + i] = static_cast<float>(s.x_max[i] - bound_origin);
  problem[ProblemRows::state * s.states + i] = finite ? start : NAN;
  return finite ? origin : NAN;
}

}  // namespace takt::mpc
