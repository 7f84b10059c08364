#include <cuda_runtime.h>

#include "gpu_tasks/corridor/cloud.hpp"

namespace takt::corridor {
namespace {

// Small blocks find room on a busy GPU soonest. All of them fit on 8 SMs at once.
constexpr unsigned blocks = 64;
constexpr unsigned threads = 256;

/// Copies a job from pinned memory to the block's, so that each word crosses the bus only once.
template <class Job>
__device__ const Job& fetch(const Job* job) {
  constexpr unsigned words = sizeof(Job) / sizeof(unsigned);
  __shared__ alignas(Job) unsigned copy[words];
  for (unsigned i = threadIdx.x; i < words; i += threads) {
    copy[i] = reinterpret_cast<const unsigned*>(job)[i];
  }
  __syncthreads();
  return *reinterpret_cast<const Job*>(copy);
}

__global__ void __launch_bounds__(threads) sift_kernel(const Sift* pinned, Workspace* workspace) {
  __shared__ float xyz[3 * threads];
  const Sift& job = fetch(pinned);
  for (unsigned first = blockIdx.x * threads; first < job.count; first += blocks * threads) {
    const unsigned count = min(threads, job.count - first);
#pragma unroll
    for (unsigned part = 0; part < 3; ++part) {
      const unsigned i = part * threads + threadIdx.x;
      if (i < 3 * count) xyz[i] = job.xyz[3 * first + i];
    }
    __syncthreads();
    const float* point = xyz + 3 * threadIdx.x;
    if (threadIdx.x < count && job.keeps({point[0], point[1]}, point[2])) {
      const unsigned slot = atomicAdd(&workspace->kept, 1U);
      workspace->x[slot] = point[0];
      workspace->y[slot] = point[1];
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
    scan_kernel(const Scan* pinned, Workspace* workspace, float* nearest_m) {
  __shared__ std::uint32_t counts[max_bins];
  __shared__ int first_bin;
  for (int bin = threadIdx.x; bin < max_bins; bin += threads) counts[bin] = 0;
  if (threadIdx.x == 0) first_bin = max_bins;
  const unsigned kept = workspace->kept;
  const Scan& job = fetch(pinned);

  for (unsigned i = blockIdx.x * threads + threadIdx.x; i < kept; i += blocks * threads) {
    const Xy point{workspace->x[i], workspace->y[i]};
    const int bin = job.bounds.contains(point) ? job.bin_of(point) : -1;
    if (bin >= 0) atomicAdd(&counts[bin], 1U);
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < job.bins; bin += threads) {
    if (counts[bin] != 0) atomicAdd(&workspace->counts[bin], counts[bin]);
  }
  if (!finishes_last(workspace)) return;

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

void enqueue_sift(Stream stream, const Sift* job, Workspace* workspace) {
  cudaMemsetAsync(&workspace->kept, 0, sizeof(workspace->kept), stream);
  sift_kernel<<<blocks, threads, 0, stream>>>(job, workspace);
}

void enqueue_scan(Stream stream, const Scan* job, Workspace* workspace, float* nearest_m) {
  scan_kernel<<<blocks, threads, 0, stream>>>(job, workspace, nearest_m);
}

}  // namespace takt::corridor
