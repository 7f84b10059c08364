#pragma once

#include <cuda_pipeline_primitives.h>

#include "gpu_tasks/mpc/kernel/ilqr.hpp"
#include "gpu_tasks/mpc/model.hpp"

namespace takt::mpc {

/// One thread block. Its size changes how loops are shared out, and never a result.
struct Block {
  template <int lanes>
  struct Group {
    using Values = Scalar;

    __device__ static int lane() { return threadIdx.x % lanes; }
    __device__ static int first() { return threadIdx.x / lanes; }
    __device__ static int stride() { return blockDim.x / lanes; }
    __device__ static bool leads() { return lane() == 0; }
    __device__ static void sync() { __syncwarp(~0U >> (32 - lanes)); }
    __device__ static Values load(const float* from) { return from[lane()]; }
    __device__ static void store(float* to, Values values) { to[lane()] = values.part[0]; }
    __device__ static Values unit(int index) { return lane() == index ? 1.0F : 0.0F; }
  };

  __device__ static void sync() { __syncthreads(); }
};

/// Starts a copy to shared memory. Inputs lie in host memory, so all reads must be under way
/// together: each round trip over the bus takes a microsecond or more.
__device__ inline void fetch(float* to, const void* from, int floats) {
  for (int i = 4 * threadIdx.x; i < floats; i += 4 * blockDim.x) {
    __pipeline_memcpy_async(to + i, static_cast<const float*>(from) + i, 16);
  }
}

/// Enters this block's start in the race. The block that arrives last takes over the best start,
/// whichever block that is, and gets true. No block ever waits for another.
template <class Solver>
__device__ __forceinline__ bool take_over_best(const Settings& s, const Launch& launch,
                                               int entrants, Solver& solver) {
  Plan* const field = launch.entrants->next(s, std::size_t{blockIdx.x} * launch.slots);
  solver.save(*field->next(s, blockIdx.y));
  __threadfence();
  __syncthreads();
  const unsigned last = entrants - 1;
  if (!__syncthreads_or(threadIdx.x == 0 &&
                        atomicInc(launch.finished + blockIdx.x, last) == last)) {
    return false;
  }
  __threadfence();

  // Scores are not negative, so their bits sort as they do. The lower start wins a tie.
  unsigned long long best = ~0ULL;
  for (int start = threadIdx.x % 32; start < entrants; start += 32) {
    const float score = solver.score(start, __ldcg(&field->next(s, start)->progress.cost));
    best = min(best, static_cast<unsigned long long>(__float_as_uint(score)) << 32 | start);
  }
  for (int apart = 16; apart > 0; apart /= 2) best = min(best, __shfl_xor_sync(~0U, best, apart));
  solver.resume(*field->next(s, static_cast<unsigned>(best)));
  return true;
}

/// A whole solve. Block (x, y) runs start y of problem x, in shared memory.
template <class Model>
__global__ void __launch_bounds__(max_block_threads, 1)
    solve_on_gpu(const __grid_constant__ Settings s, const __grid_constant__ Launch launch) {
  extern __shared__ __align__(32) float shared[];
  float* const inputs = shared + Workspace<Model>::bytes(s.horizon) / sizeof(float);
  float* const problem = inputs + Context::floats(s);
  fetch(inputs, launch.context, Context::floats(s));
  fetch(problem, launch.problems + std::size_t{blockIdx.x} * ProblemRows::floats(s),
        ProblemRows::floats(s));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();

  Context& context = *reinterpret_cast<Context*>(inputs);
  const int entrants = s.starts + (context.has_guess ? 1 : 0);
  if (blockIdx.y >= entrants) return;
  Ilqr<Model, Block> solver(s, context, *reinterpret_cast<Workspace<Model>*>(shared));
  solver.load(problem);
  solver.seed(blockIdx.y);
#pragma unroll 1
  for (bool racing = entrants > 1;; racing = false) {
    solver.run(racing ? solver.race_length() : s.max_iterations);
    if (!racing) break;
    if (!take_over_best(s, launch, entrants, solver)) return;
  }

  Plan& plan = *launch.plans->next(s, blockIdx.x);
  solver.save(plan);
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence_system();
    *static_cast<volatile std::uint32_t*>(&plan.sequence) = context.sequence;
  }
}

template <class Model>
const void* gpu_kernel() {
  return reinterpret_cast<const void*>(&solve_on_gpu<Model>);
}

}  // namespace takt::mpc
