#include "gpu_tasks/lanes/test_kernels.hpp"

namespace takt::gpu::test {
namespace {

__global__ void mark(SmMarks* marks) {
  unsigned sm = 0;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  if (threadIdx.x == 0) (*marks)[sm] = true;
  __nanosleep(20'000);
}

}  // namespace

void enqueue_marking(Stream stream, SmMarks* marks) { mark<<<2048, 1024, 0, stream>>>(marks); }

}  // namespace takt::gpu::test
