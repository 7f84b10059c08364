#pragma once

#include <span>

#include "scheduler/analysis/workload.hpp"

namespace takt::analysis {

enum class Obstacle : std::uint8_t { cpu, fallback, gpu, gpu_block };

/// Time that a job waits for another task.
struct Wait {
  std::size_t task = 0;
  Obstacle obstacle = Obstacle::cpu;
  Duration time{};
};

/// The response-time bound of one task, which holds for all offsets and for any split of a job's
/// CPU time around its GPU work.
class ResponseBound {
 public:
  /// `responses` are those of all tasks so far: they say how late a sleeping task's work can come.
  ResponseBound(const Workload& workload, const Placements& placements,
                std::span<const Duration> responses, std::size_t task);

  /// `unbounded` if others can keep the task waiting for ever. Adds the terms summed to `steps`.
  [[nodiscard]] Duration solve(std::int64_t& steps) const;
  [[nodiscard]] std::vector<Wait> waits(Duration window) const;

 private:
  struct Rival {
    std::size_t task;
    Obstacle obstacle;
    const Demand* demand;
    Duration period;
    Duration jitter;
    /// Under first come, first served, one of its jobs is ahead each time that the task queues.
    std::optional<std::int64_t> most_jobs;
    std::int64_t slices = 0;  ///< Of a job on the same lane, each of which lets a block in.

    [[nodiscard]] std::int64_t jobs(Duration window) const {
      return std::min(releases_in(window + jitter, period), most_jobs.value_or(unbounded.count()));
    }
  };

  void add_gpu_rival(const GpuLoad& own, const GpuLoad& other, Rival rival);
  [[nodiscard]] Duration blocking(Duration window) const;
  [[nodiscard]] Duration needed(Duration window) const;

  Duration own_{};
  std::int64_t slices_ = 0;
  std::vector<Rival> ahead_;
  std::vector<Rival> lower_lanes_;
  Wait longest_block_{.obstacle = Obstacle::gpu_block};
};

}  // namespace takt::analysis
