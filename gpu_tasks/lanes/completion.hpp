#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace takt::gpu {

/// Enqueues the last step of a launch. It counts the launches in device memory and copies the
/// count to pinned memory, after everything that the launch wrote.
void enqueue_completion(cudaStream_t stream, std::uint32_t* runs, std::uint32_t* visible);

/// Fails if this build has no code for the current device.
cudaError_t load_completion_kernel();

}  // namespace takt::gpu
