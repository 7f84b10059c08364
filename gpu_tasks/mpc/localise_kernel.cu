#include "gpu_tasks/mpc/localise.hpp"
#include "gpu_tasks/mpc/localise_kernel.hpp"

namespace takt::mpc {
namespace {

__global__ void localise_columns(const __grid_constant__ Settings s, const DeviceProblem p) {
  localise(s, p.state, p.reference, p.reference_rows, p.problem, p.origin, threadIdx.x, blockDim.x);
}

}  // namespace

const void* localise_kernel() { return reinterpret_cast<const void*>(&localise_columns); }

}  // namespace takt::mpc
