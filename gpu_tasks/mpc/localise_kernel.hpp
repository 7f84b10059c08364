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

/// Makes one problem from inputs that never leave the GPU.
void enqueue_localise(const Settings& s, DeviceNumbers state, DeviceNumbers reference,
                      int reference_rows, float* problem, double* origins, Stream stream);

}  // namespace takt::mpc
