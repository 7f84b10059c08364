#include "gpu_tasks/lanes/gpu.hpp"

#if TAKT_WITH_CUDA
#include <nvtx3/nvToolsExt.h>
#endif

namespace takt::gpu {

#if TAKT_WITH_CUDA
std::optional<Tracer> open_tracer() {
  nvtxMarkA("takt");  // The first call looks for a profiler, which no job should wait for.
  return Tracer{[](const char* name) noexcept { nvtxRangePushA(name); },
                []() noexcept { nvtxRangePop(); }};
}
#else
std::optional<Tracer> open_tracer() { return std::nullopt; }

Result<std::unique_ptr<Gpu> > open_gpu() { return fail("takt was built without CUDA"); }
#endif

}  // namespace takt::gpu
