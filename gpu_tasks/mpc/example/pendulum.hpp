#pragma once

#include <takt/mpc_model.hpp>

/// A pendulum with a motor that is too weak to lift it in one swing. The angle is 0 at the bottom.
struct Pendulum {
  static constexpr const char* name = "pendulum";
  static constexpr std::array states{takt::MpcState::angle, takt::MpcState::plain};
  static constexpr std::array controls{takt::MpcControl{.min = -6, .max = 6}};
  static constexpr std::array parameters{takt::MpcParameter{"length", 1.0}};

  template <class S>
  TAKT_HOST_DEVICE static std::array<S, 2> derivative(const S* x, const S* u, const float* p) {
    return {x[1], u[0] - 9.81F / p[0] * sin(x[0]) - 0.1F * x[1]};
  }
};
