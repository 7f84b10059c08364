#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <string>
#include <takt/error.hpp>

namespace takt::gpu {

inline Result<> checked(cudaError_t status, const std::string& action) {
  if (status == cudaSuccess) return {};
  cudaGetLastError();  // Or the next launch would report it again.
  return fail("cannot " + action + ": " + cudaGetErrorString(status));
}

/// Owns a CUDA object, and releases it with the given runtime call.
template <class T>
using Owned = std::unique_ptr<T, cudaError_t (*)(T*)>;

}  // namespace takt::gpu
