#pragma once

#include <cstdint>
#include <random>

#include "scheduler/model/table.hpp"

/// Seeded tables and slow, obvious references for the tests and the benchmark of the analysis.
namespace takt::analysis::testing {

/// Gives the same numbers with every standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  /// Both ends included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }
  /// An index, as likely as its weight.
  std::size_t weighted(const std::vector<int>& weights);

 private:
  std::mt19937_64 engine_;
};

/// An engine controller with the statistics of WATERS 2015 (Kramer, Ziegenbein, Hamann), without
/// its angle-synchronous part. No runnable has a task. `load` is that of the mean core.
model::Table engine_controller(int runnables, int chains, int cores, double load,
                               std::uint64_t seed);

/// The same with a task in place of each runnable.
model::Table with_a_task_each(model::Table table);

/// Three or four tasks on one or two cores, in whole milliseconds, with only periods and budgets.
model::Table small_open_table(std::uint64_t seed);

/// The least sum of reaction times over all cores, priority orders and offsets in whole
/// milliseconds, with each deadline at its response time. Empty if no choice is schedulable.
std::optional<Duration> best_total_reaction(model::Table table);

Duration total_reaction(const model::Table& table);

/// The mean over the chains of the share by which they are shorter than with zero offsets and
/// deadlines equal to periods.
double mean_shortening(const model::Table& planned);

}  // namespace takt::analysis::testing
