#pragma once

#include "gpu_tasks/mpc/kernel/job.hpp"

namespace takt::mpc {

/// Floats or doubles in GPU memory.
struct DeviceNumbers {
  const void* data;
  bool is_double;

  TAKT_HOST_DEVICE double operator[](int i) const {
    return is_double ? static_cast<const double*>(data)[i] : static_cast<const float*>(data)[i];
  }
};

/// The arguments of `localise`, for inputs that never leave the GPU.
struct DeviceProblem {
  DeviceNumbers state, reference;
  int reference_rows;
  float* problem;
  double* origin;
};

/// Takes a `Settings` and a `DeviceProblem`, in one block with a thread for each state.
const void* localise_kernel();

}  // namespace takt::mpc
