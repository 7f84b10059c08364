#pragma once

#include "gpu_tasks/mpc/kernel/lanes.hpp"

namespace takt::mpc {

/// Minimises 2 g'd + d'Hd for low <= d <= high, where low <= 0 <= high, by a primal active set.
/// Every pass lowers the objective, so the answer is a descent step even if passes run out.
template <int n>
struct BoxQp {
  float hessian[n][n];
  float gradient[n];  ///< g at first, and g + Hd after `solve`.
  float low[n], high[n];

  float step[n];
  float side[n];  ///< -1 or 1 where the step is held at that bound, and 0 where it is free.

  TAKT_HOST_DEVICE void solve() {
    TAKT_EACH(i, n) {
      step[i] = 0;
      side[i] = low[i] >= 0 && gradient[i] > 0 ? -1 : high[i] <= 0 && gradient[i] < 0 ? 1 : 0;
    }
    for (int pass = 0;; ++pass) {
      factor();
      if (pass == 3 * n) return;
      float direction[n];
      TAKT_EACH(i, n) direction[i] = -gradient[i];
      solve_free(direction);
      if (advance(direction) && !release()) return;
    }
  }

  /// Multiplies by the inverse of the Hessian's free part, and zeroes the rest.
  template <class Number>
  TAKT_HOST_DEVICE void solve_free(Number (&b)[n]) const {
    TAKT_EACH(i, n) TAKT_EACH(j, i) b[i] = b[i] - lower_[i][j] * b[j];
    TAKT_EACH(up, n) {
      const int i = n - 1 - up;
      b[i] = inverse_pivot_[i] * b[i];
      TAKT_EACH(j, up) b[i] = b[i] - lower_[n - 1 - j][i] * b[n - 1 - j];
    }
  }

 private:
  /// L D L', where a zero inverse pivot leaves a held variable out.
  TAKT_HOST_DEVICE void factor() {
    float scaled[n][n];
    TAKT_EACH(j, n) {
      TAKT_EACH(i, n) {
        if (i < j) continue;
        scaled[i][j] = hessian[i][j];
        TAKT_EACH(k, j) scaled[i][j] -= scaled[i][k] * lower_[j][k];
      }
      inverse_pivot_[j] = side[j] == 0 && scaled[j][j] > 1e-20F ? 1 / scaled[j][j] : 0;
      TAKT_EACH(i, n) if (i > j) lower_[i][j] = scaled[i][j] * inverse_pivot_[j];
    }
  }

  /// Goes along `direction`. Returns false if a bound stopped it, which is then held.
  TAKT_HOST_DEVICE bool advance(const float (&direction)[n]) {
    float length = 1;
    int blocked = -1;
    TAKT_EACH(i, n) {
      const float room = (direction[i] < 0 ? low[i] : high[i]) - step[i];
      const float reach = room / direction[i];
      if (direction[i] != 0 && reach < length) {
        length = reach;
        blocked = i;
      }
    }
    TAKT_EACH(i, n) {
      float change = 0;
      TAKT_EACH(j, n) change += hessian[i][j] * direction[j];
      gradient[i] += length * change;
      step[i] += length * direction[i];
      if (i == blocked) side[i] = direction[i] < 0 ? -1 : 1;
    }
    return blocked < 0;
  }

  /// Frees the held variable that pulls away from its bound the most, if there is one.
  TAKT_HOST_DEVICE bool release() {
    float strongest = 0;
    TAKT_EACH(i, n)
    strongest = side[i] * gradient[i] > strongest ? side[i] * gradient[i] : strongest;
    if (strongest == 0) return false;
    TAKT_EACH(i, n) if (side[i] * gradient[i] == strongest) side[i] = 0;
    return true;
  }

  float lower_[n][n];
  float inverse_pivot_[n];
};

}  // namespace takt::mpc
