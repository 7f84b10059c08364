#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <takt/mpc.hpp>
#include <vector>

#include "gpu_tasks/mpc/kernel/dynamics.hpp"
#include "gpu_tasks/mpc/models/bicycle.hpp"
#include "gpu_tasks/mpc/models/rigid_body.hpp"

// The problems in double precision with the C library's functions, to judge the solver by.

namespace takt::mpc::oracle {

using Vector = std::vector<double>;

/// Finds the C library's functions where a model calls them without a namespace.
struct Exact {
  double value = 0;

  Exact() = default;
  Exact(double from) : value(from) {}
  friend Exact operator+(Exact a, Exact b) { return a.value + b.value; }
  friend Exact operator-(Exact a, Exact b) { return a.value - b.value; }
  friend Exact operator*(Exact a, Exact b) { return a.value * b.value; }
  friend Exact operator/(Exact a, Exact b) { return a.value / b.value; }
  friend Exact sin(Exact a) { return std::sin(a.value); }
  friend Exact cos(Exact a) { return std::cos(a.value); }
  friend Exact tan(Exact a) { return std::tan(a.value); }
  friend Exact atan(Exact a) { return std::atan(a.value); }
};

template <class Model>
Vector advance_as(const MpcConfig& config, Vector x, const double* u, double dt_s) {
  using D = Dynamics<Model>;
  float parameters[max_parameters]{};
  for (std::size_t i = 0; i < Model::parameters.size(); ++i) {
    parameters[i] = config.parameters.at(Model::parameters[i].name);
  }
  Exact z[D::nz];
  std::copy_n(u, D::nu, std::copy_n(x.begin(), D::nx, z));
  D::advance(z, parameters, dt_s);
  for (int i = 0; i < D::nx; ++i) x[i] = z[i].value;
  return x;
}

/// `config` is complete, and for a shipped model.
inline Vector advance(const MpcConfig& config, const Vector& x, const double* u, double dt_s) {
  if (config.model == mpc_model<Bicycle>()) return advance_as<Bicycle>(config, x, u, dt_s);
  if (config.model == mpc_model<RigidBody>()) return advance_as<RigidBody>(config, x, u, dt_s);
  return advance_as<LaggedBicycle>(config, x, u, dt_s);
}

inline Vector rollout(const MpcConfig& config, Vector x, std::span<const double> controls) {
  Vector states = x;
  for (std::size_t at = 0; at < controls.size(); at += config.r.size()) {
    x = advance(config, x, &controls[at], config.dt_s);
    states.insert(states.end(), x.begin(), x.end());
  }
  return states;
}

inline double square(double x) { return x * x; }

/// The cost of a cold solve without delay. A corridor is taken to be a bicycle's.
inline double cost(const MpcConfig& c, const Vector& x0, const Vector& reference,
                   std::span<const double> controls) {
  const int nx = static_cast<int>(c.q.size()), nu = static_cast<int>(c.r.size());
  const Vector states = rollout(c, x0, controls);
  double sum = 0;
  for (int k = 0; k <= c.horizon; ++k) {
    const double *x = &states[k * nx], *r = &reference[k * nx];
    for (int i = 0; i < nx; ++i) {
      sum += (k < c.horizon ? c.q : c.p)[i] * square(x[i] - r[i]) +
             c.x_weight[i] * square(x[i] - std::clamp(x[i], c.x_min[i], c.x_max[i]));
    }
    const double left = std::cos(r[2]) * (x[1] - r[1]) - std::sin(r[2]) * (x[0] - r[0]);
    sum +=
        c.corridor.weight * square(left - std::clamp(left, -c.corridor.right_m, c.corridor.left_m));
    for (int m = 0; m < nu && k < c.horizon; ++m) {
      const double u = controls[k * nu + m];
      const bool lagged = m == 0 && c.model == mpc_model<LaggedBicycle>();
      const double anchor = lagged ? x[4] : k > 0 ? controls[(k - 1) * nu + m] : u;
      sum += c.r[m] * square(u - c.u_ref[m]) + c.r_rate[m] * square(u - anchor);
    }
  }
  return sum;
}

}  // namespace takt::mpc::oracle
