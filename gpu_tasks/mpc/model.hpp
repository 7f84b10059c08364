#pragma once

#include <span>

#include "gpu_tasks/mpc/kernel/job.hpp"

namespace takt::mpc {

enum class Vectors : std::uint8_t { baseline, avx2 };

/// `workspace` is aligned to 32 bytes.
template <class Model, Vectors vectors>
void solve_on_cpu(const Settings& s, Context& context, const float* problem, void* workspace,
                  Plan& plan);

/// A kernel that takes a `Settings` and a `Launch`.
template <class Model>
const void* gpu_kernel();

inline constexpr int max_block_threads = 256;

}  // namespace takt::mpc

/// A model with its type erased.
struct takt::MpcModel {
  const char* name;
  std::span<const MpcState> states;
  std::span<const MpcControl> controls;
  std::span<const MpcParameter> parameters;
  bool has_pose;
  std::size_t (*workspace_bytes)(int horizon);
  void (*solve_on_cpu)(const mpc::Settings&, mpc::Context&, const float*, void*, mpc::Plan&);
  const void* gpu_kernel;  ///< Null in a build without CUDA.
};
