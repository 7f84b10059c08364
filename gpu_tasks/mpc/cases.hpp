#pragma once

#include <takt/mpc.hpp>

namespace takt::mpc {

/// One line of a JSON Lines file of problems.
struct Case {
  std::string id;
  std::vector<double> x0, reference;
  std::optional<double> optimal_cost;

  [[nodiscard]] MpcInput input() const { return {.state = x0, .reference = reference}; }
};

/// Checks each case's shape against `config`. A `null`, `NaN` or `Infinity` among the numbers is
/// read as NaN, so that it fails its own case and no other.
Result<std::vector<Case>> load_cases(const std::filesystem::path& path, const MpcConfig& config);

}  // namespace takt::mpc
