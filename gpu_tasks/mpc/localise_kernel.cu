#include "gpu_tasks/mpc/localise.hpp"
#include "gpu_tasks/mpc/localise_kernel.hpp"

namespace takt::mpc {
namespace {

__global__ void localise_columns(const __grid_constant__ Settings s, DeviceNumbers state,
                                 DeviceNumbers reference, int reference_rows, float* problem,
                                 double* origins) {
  localise(s, state, reference, reference_rows, problem, origins, threadIdx.x, blockDim.x);
}

}  // namespace

void enqueue_localise(const Settings& s, DeviceNumbers state, DeviceNumbers reference,
                      int reference_rows, float* problem, double* origins, Stream stream) {
  localise_columns<<<1, s.states, 0, stream>>>(s, state, reference, reference_rows, problem,
                                               origins);
}

}  // namespace takt::mpc
