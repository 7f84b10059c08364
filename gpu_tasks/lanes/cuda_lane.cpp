#include "gpu_tasks/lanes/cuda_lane.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <thread>
#include <utility>

#include "gpu_tasks/lanes/completion.hpp"

namespace takt::gpu {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

Result<> checked(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return {};
  cudaGetLastError();  // Or the next launch would report it again.
  return fail(fmt::format("cannot {}: {}", action, cudaGetErrorString(status)));
}

Result<void*> CudaLane::allocate(Memory memory, std::size_t bytes) {
  const bool pinned = memory == Memory::pinned;
  const std::string action =
      fmt::format("allocate {} bytes of {} memory", bytes, pinned ? "pinned" : "device");
  bytes = std::max<std::size_t>(bytes, 1);
  void* address = nullptr;
  cudaError_t status =
      pinned ? cudaHostAlloc(&address, bytes, cudaHostAllocMapped) : cudaMalloc(&address, bytes);
  if (status == cudaSuccess) {
    memory_.emplace_back(address, pinned ? cudaFreeHost : cudaFree);
    if (pinned) {
      std::memset(address, 0, bytes);
    } else if (status = cudaMemsetAsync(address, 0, bytes, stream_); status == cudaSuccess) {
      status = cudaStreamSynchronize(stream_);
    }
  }
  return checked(status, action).map([&] { return address; });
}

Result<Graph*> CudaLane::capture(const std::function<void(Stream)>& enqueue) {
  const auto runs = device<std::uint32_t>();
  if (!runs) return fail(runs.error());
  const auto completed = pinned<std::uint32_t>();
  if (!completed) return fail(completed.error());

  cudaGraph_t recorded = nullptr;
  cudaError_t status = cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal);
  if (status == cudaSuccess) {
    enqueue(stream_);
    enqueue_completion(stream_, runs->address, *completed);
    const cudaError_t launches = cudaGetLastError();
    status = cudaStreamEndCapture(stream_, &recorded);
    if (launches != cudaSuccess) status = launches;
  }
  const Owned<CUgraph_st> owner(recorded, cudaGraphDestroy);
  cudaGraphExec_t graph = nullptr;
  if (status == cudaSuccess) status = cudaGraphInstantiate(&graph, recorded, 0);
  if (status == cudaSuccess) {
    graphs_.emplace_back(*this, graph, *completed);
    status = cudaGraphUpload(graph, stream_);
  }
  if (status == cudaSuccess) status = cudaStreamSynchronize(stream_);
  return checked(status, "capture a CUDA graph").map([&]() -> Graph* { return &graphs_.back(); });
}

void CudaLane::attach_thread() noexcept {
  if (cudaSetDevice(0) != cudaSuccess || cudaStreamSynchronize(stream_) != cudaSuccess)
    lost_ = true;
}

TaskLane::Use CudaLane::take_use() noexcept { return std::exchange(use_, {}); }

bool CudaLane::CudaGraph::replay() noexcept {
  const auto start = steady_clock::now();
  ++launched_;
  lane_.busy_.store(true, std::memory_order_relaxed);
  cudaGraphExec_t graph = lane_.sabotaged_ ? nullptr : graph_.get();
  lane_.lost_ =
      lane_.lost_ || cudaGraphLaunch(graph, lane_.stream_) != cudaSuccess || !await_completion();
  lane_.busy_.store(false, std::memory_order_relaxed);
  lane_.use_.time += steady_clock::now() - start;
  lane_.use_.failed = lane_.lost_;
  return !lane_.lost_;
}

bool CudaLane::CudaGraph::await_completion() const noexcept {
  // The deadline is the dispatcher's business. This only bounds the thread's wait.
  constexpr Duration longest_silence = 10s;
  // Asking the driver takes a lock that other lanes need, so only a slow graph does it.
  constexpr Duration ask_driver_after = 1ms;
  const auto start = steady_clock::now();
  while (std::atomic_ref(*completed_).load(std::memory_order_acquire) != launched_) {
    const Duration waited = steady_clock::now() - start;
    if (waited > longest_silence) return false;
    if (waited > ask_driver_after) {
      const cudaError_t status = cudaStreamQuery(lane_.stream_);
      if (status != cudaSuccess && status != cudaErrorNotReady) return false;
    }
    std::this_thread::sleep_for(std::clamp<Duration>(waited / 8, 10us, 500us));
  }
  return true;
}

}  // namespace takt::gpu
