#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <takt/error.hpp>
#include <vector>

#include "scheduler/api/task_lane.hpp"

namespace takt::gpu {

/// The CUDA device of an ECU. It owns the streams, graphs and memory that it hands out.
class Gpu {
 public:
  struct Range {
    int least;     ///< CUDA's lowest priority, which is the larger number.
    int greatest;  ///< Its highest.
  };

  virtual ~Gpu() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual Range priority_range() const = 0;

  virtual Result<Stream> create_stream(int cuda_priority) = 0;
  /// Each task gets its own, also where several share a stream.
  virtual TaskLane& create_lane(Stream stream) = 0;
  /// Lets kernels reach host memory in place. The memory must outlive this object.
  virtual Result<> share(void* memory, std::size_t bytes) = 0;
};

/// The first CUDA device, or why there is none to use.
Result<std::unique_ptr<Gpu>> open_gpu();

/// Spreads lane priorities (higher wins) over the device's whole range, keeping their order.
Result<std::vector<int>> cuda_priorities(const std::vector<std::int64_t>& lanes, Gpu::Range range);

}  // namespace takt::gpu
