#pragma once

#include "gpu_tasks/lanes/buddy.hpp"
#include "gpu_tasks/lanes/cuda_status.hpp"
#include "gpu_tasks/lanes/gpu.hpp"

namespace takt::gpu {

/// Device or pinned memory that is taken from the driver once, and zeroed. Only for set-up.
class CudaPool {
 public:
  static Result<CudaPool> create(Lane::Memory memory, int mib);

  Result<void*> allocate(std::size_t bytes);
  [[nodiscard]] Gpu::PoolUse use() const { return {capacity_bytes_, blocks_.high_water_bytes()}; }

 private:
  CudaPool(const char* kind, Owned<void> memory, std::size_t bytes)
      : kind_(kind), memory_(std::move(memory)), capacity_bytes_(bytes), blocks_(bytes) {}

  const char* kind_;
  Owned<void> memory_;
  std::size_t capacity_bytes_;
  Buddy blocks_;
};

}  // namespace takt::gpu
