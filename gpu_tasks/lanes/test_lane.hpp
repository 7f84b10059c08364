#pragma once

#include <memory>
#include <string>
#include <vector>

#include "gpu_tasks/lanes/gpu.hpp"

namespace takt::testing {

/// A real lane for a test:
///
///     TestLane gpu;
///     if (gpu.lane() == nullptr) GTEST_SKIP() << gpu.why_not();
///
/// Put samples that kernels read into `lane()->pinned<T>()`.
class TestLane {
 public:
  TestLane() : gpu_(gpu::open_gpu()) {
    if (!gpu_) return;
    (*gpu_)->open_lanes({.lanes = {{.name = "Test"}}}).value();
    lane_ = (*gpu_)->create_lane(0, {}).value();
  }

  [[nodiscard]] TaskLane* lane() const { return lane_; }
  [[nodiscard]] std::string why_not() const { return gpu_.error().all().front().message; }

 private:
  Result<std::unique_ptr<gpu::Gpu>> gpu_;
  TaskLane* lane_ = nullptr;
};

}  // namespace takt::testing
