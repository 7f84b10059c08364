#pragma once

#include "gpu_tasks/mpc/kernel/functions.hpp"

namespace takt::mpc {

/// Forward automatic differentiation: a value and, one a lane, its derivative by each input.
template <class Slopes>
struct Dual {
  float value;
  Slopes slopes;

  Dual() = default;
  TAKT_HOST_DEVICE Dual(float constant) : value(constant), slopes(0.0F) {}
  TAKT_HOST_DEVICE Dual(float at, const Slopes& by_input) : value(at), slopes(by_input) {}

  friend TAKT_HOST_DEVICE Dual operator+(const Dual& a, const Dual& b) {
    return {a.value + b.value, a.slopes + b.slopes};
  }
  friend TAKT_HOST_DEVICE Dual operator-(const Dual& a, const Dual& b) {
    return {a.value - b.value, a.slopes - b.slopes};
  }
  friend TAKT_HOST_DEVICE Dual operator*(const Dual& a, const Dual& b) {
    return {a.value * b.value, a.value * b.slopes + b.value * a.slopes};
  }
  friend TAKT_HOST_DEVICE Dual operator/(const Dual& a, const Dual& b) {
    const float inverse = 1 / b.value;
    const float quotient = a.value * inverse;
    return {quotient, inverse * (a.slopes - quotient * b.slopes)};
  }
  friend TAKT_HOST_DEVICE Dual operator*(float a, const Dual& b) {
    return {a * b.value, a * b.slopes};
  }
  friend TAKT_HOST_DEVICE Dual operator*(const Dual& a, float b) { return b * a; }
  friend TAKT_HOST_DEVICE Dual operator/(const Dual& a, float b) { return (1 / b) * a; }
  friend TAKT_HOST_DEVICE Dual operator-(const Dual& a) { return -1.0F * a; }

  friend TAKT_HOST_DEVICE Dual sin(const Dual& a) { return a.chain(sin(a.at()), cos(a.at())); }
  friend TAKT_HOST_DEVICE Dual cos(const Dual& a) { return a.chain(cos(a.at()), -sin(a.at())); }
  friend TAKT_HOST_DEVICE Dual tan(const Dual& a) {
    const Scalar result = tan(a.at());
    return a.chain(result, 1.0F + result * result);
  }
  friend TAKT_HOST_DEVICE Dual atan(const Dual& a) {
    return a.chain(atan(a.at()), 1 / (1 + a.value * a.value));
  }
  friend TAKT_HOST_DEVICE Dual sqrt(const Dual& a) {
    const Scalar result = sqrt(a.at());
    return a.chain(result, if_less(0.0F, result, 0.5F / result, 0.0F));
  }
  friend TAKT_HOST_DEVICE Dual exp(const Dual& a) {
    const Scalar result = exp(a.at());
    return a.chain(result, result);
  }
  friend TAKT_HOST_DEVICE Dual tanh(const Dual& a) {
    const Scalar result = tanh(a.at());
    return a.chain(result, 1.0F - result * result);
  }

 private:
  [[nodiscard]] TAKT_HOST_DEVICE Scalar at() const { return value; }
  [[nodiscard]] TAKT_HOST_DEVICE Dual chain(Scalar result, Scalar slope) const {
    return {result.part[0], slope.part[0] * slopes};
  }
};

}  // namespace takt::mpc
