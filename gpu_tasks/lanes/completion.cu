#include "gpu_tasks/lanes/completion.hpp"

namespace takt::gpu {
namespace {

__global__ void complete(std::uint32_t* runs, volatile std::uint32_t* visible) {
  __threadfence_system();
  *visible = ++*runs;
}

}  // namespace

void enqueue_completion(cudaStream_t stream, std::uint32_t* runs, std::uint32_t* visible) {
  complete<<<1, 1, 0, stream>>>(runs, visible);
}

cudaError_t load_completion_kernel() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, complete);
}

}  // namespace takt::gpu
