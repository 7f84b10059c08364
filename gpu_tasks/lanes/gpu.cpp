#include "gpu_tasks/lanes/gpu.hpp"

#include <fmt/core.h>

#include <set>

namespace takt::gpu {

#if !TAKT_WITH_CUDA
Result<std::unique_ptr<Gpu>> open_gpu() { return fail("takt was built without CUDA"); }
#endif

Result<std::vector<int>> cuda_priorities(const std::vector<std::int64_t>& lanes, Gpu::Range range) {
  const std::set<std::int64_t, std::greater<>> levels(lanes.begin(), lanes.end());
  const int steps = static_cast<int>(levels.size()) - 1;
  const int span = range.least - range.greatest;
  if (steps > span) {
    return fail(fmt::format("the lanes have {} different priorities, but this GPU has only {}",
                            levels.size(), span + 1));
  }
  std::vector<int> priorities;
  for (const std::int64_t lane : lanes) {
    const int rank = static_cast<int>(std::distance(levels.begin(), levels.find(lane)));
    priorities.push_back(range.greatest + (steps == 0 ? 0 : rank * span / steps));
  }
  return priorities;
}

}  // namespace takt::gpu
