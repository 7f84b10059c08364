#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <deque>
#include <memory>
#include <string_view>
#include <vector>

#include "scheduler/api/task_lane.hpp"

namespace takt::gpu {

Result<> checked(cudaError_t status, std::string_view action);

/// Owns a CUDA object, and releases it with the given runtime call.
template <class T>
using Owned = std::unique_ptr<T, cudaError_t (*)(T*)>;

class CudaLane final : public TaskLane {
 public:
  explicit CudaLane(cudaStream_t stream) : stream_(stream) {}

  Result<void*> allocate(Memory memory, std::size_t bytes) override;
  Result<Graph*> capture(const std::function<void(Stream)>& enqueue) override;
  void attach_thread() noexcept override;
  Use take_use() noexcept override;
  [[nodiscard]] bool busy() const noexcept override {
    return busy_.load(std::memory_order_relaxed);
  }
  void fail_next_launch() noexcept override { sabotaged_ = true; }

 private:
  class CudaGraph final : public Graph {
   public:
    CudaGraph(CudaLane& lane, cudaGraphExec_t graph, std::uint32_t* completed)
        : lane_(lane), graph_(graph, cudaGraphExecDestroy), completed_(completed) {}

    bool replay() noexcept override;

   private:
    [[nodiscard]] bool await_completion() const noexcept;

    CudaLane& lane_;
    Owned<CUgraphExec_st> graph_;
    std::uint32_t* completed_;  ///< Pinned; the GPU writes it.
    std::uint32_t launched_ = 0;
  };

  cudaStream_t stream_;
  std::vector<Owned<void>> memory_;
  std::deque<CudaGraph> graphs_;
  Use use_;
  std::atomic<bool> busy_{false};
  bool sabotaged_ = false;
  bool lost_ = false;  ///< Earlier work failed or may still be running, so no more is launched.
};

}  // namespace takt::gpu
