#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/doctor/host_facts.hpp"

namespace takt::doctor {

struct Finding {
  enum class Status : std::uint8_t {
    ok,
    skipped,  ///< It does not apply to this host, or the host does not tell.
    advice,   ///< An ECU runs, and could be sharper.
    problem,  ///< An ECU does not start, or its timing analysis does not hold.
  };

  Status status = Status::ok;
  std::string found;
  std::string fix;  ///< Of advice and problems.
  std::string name;
};

/// The same checks in the same order on every host.
std::vector<Finding> examine(const HostFacts& host);

}  // namespace takt::doctor
