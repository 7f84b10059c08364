#include <cuda_pipeline_primitives.h>
#include <cuda_runtime.h>

#include "gpu_tasks/corridor/cloud.hpp"

namespace takt::corridor {
namespace {

// Small blocks find room on a busy GPU soonest. All of them fit on 8 SMs at once.
constexpr unsigned blocks = 64;
constexpr unsigned threads = 256;

/// Starts to copy a job from pinned memory to the block's, so that each word crosses the bus only
/// once. It is there after the block's next barrier.
template <class Job>
__device__ const Job& fetch(const Job* job) {
  constexpr unsigned words = sizeof(Job) / sizeof(unsigned);
  __shared__ alignas(Job) unsigned copy[words];
#pragma unroll
  for (unsigned first = 0; first < words; first += threads) {
    const unsigned i = first + threadIdx.x;
    if (i < words)
      __pipeline_memcpy_async(&copy[i], reinterpret_cast<const unsigned*>(job) + i,
                              sizeof(unsigned));
  }
  return *reinterpret_cast<const Job*>(copy);
}

__device__ void await_fetches() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
}

__device__ void count_point(const Scan& job, Xy point, std::uint32_t* counts) {
  const int bin = job.bounds.contains(point) ? job.bin_of(point) : -1;
  if (bin >= 0) atomicAdd(&counts[bin], 1U);
}

__device__ void sift_and_count(const Sift& job, const Scan& scan, Workspace* workspace,
                               std::uint32_t* counts) {
  // Many loads are in flight at once, which hides the bus if the cloud is in host memory.
  constexpr unsigned tile = 4 * threads;
  __shared__ float xyz[3 * tile];
  for (unsigned first = blockIdx.x * tile; first < job.count; first += blocks * tile) {
    const unsigned count = min(tile, job.count - first);
    for (unsigned i = threadIdx.x; i < 3 * count; i += threads) {
      __pipeline_memcpy_async(&xyz[i], &job.xyz[3 * first + i], sizeof(float));
    }
    await_fetches();
    for (unsigned i = threadIdx.x; i < count; i += threads) {
      const Xy point{xyz[3 * i], xyz[3 * i + 1]};
      if (!job.keeps(point, xyz[3 * i + 2])) continue;
      const unsigned slot = atomicAdd(&workspace->kept_so_far, 1U);
      count_point(scan, point, counts);
      workspace->x[slot] = point.x;
      workspace->y[slot] = point.y;
    }
    __syncthreads();
  }
}

/// True in the one block that calls it last, which then sees what all the others wrote.
__device__ bool finishes_last(Workspace* workspace) {
  __threadfence();
  __syncthreads();
  const bool last =
      threadIdx.x == 0 && atomicInc(&workspace->finished_blocks, blocks - 1) == blocks - 1;
  __threadfence();
  return __syncthreads_or(last) != 0;
}

__global__ void __launch_bounds__(threads)
    check_kernel(const Sift* pinned_sift, const Scan* pinned_scan, Workspace* workspace,
                 float* nearest_m) {
  __shared__ std::uint32_t counts[max_bins];
  __shared__ int first_bin;
  const Scan& job = fetch(pinned_scan);
  const Sift* sift = pinned_sift != nullptr ? &fetch(pinned_sift) : nullptr;
  const unsigned kept = workspace->kept;
  for (int bin = threadIdx.x; bin < max_bins; bin += threads) counts[bin] = 0;
  if (threadIdx.x == 0) first_bin = max_bins;
  await_fetches();

  if (sift != nullptr) {
    sift_and_count(*sift, job, workspace, counts);
  } else {
    for (unsigned i = blockIdx.x * threads + threadIdx.x; i < kept; i += blocks * threads) {
      count_point(job, {workspace->x[i], workspace->y[i]}, counts);
    }
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < job.bins; bin += threads) {
    if (counts[bin] != 0) atomicAdd(&workspace->counts[bin], counts[bin]);
  }
  if (!finishes_last(workspace)) return;

  if (sift != nullptr && threadIdx.x == 0)
    workspace->kept = atomicExch(&workspace->kept_so_far, 0U);
  for (int bin = threadIdx.x; bin < job.bins; bin += threads) {
    counts[bin] = atomicExch(&workspace->counts[bin], 0U);
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < job.bins; bin += threads) {
    if (job.obstacle_begins(counts, bin)) atomicMin(&first_bin, bin);
  }
  __syncthreads();
  if (threadIdx.x == 0) *nearest_m = first_bin * bin_m;
}

}  // namespace

void enqueue_check(Stream stream, const Sift* sift, const Scan* scan, Workspace* workspace,
                   float* nearest_m) {
  check_kernel<<<blocks, threads, 0, stream>>>(sift, scan, workspace, nearest_m);
}

}  // namespace takt::corridor
