#pragma once

#include <cstddef>
#include <string>
#include <takt/error.hpp>
#include <vector>

#include "platform/core/descriptor.hpp"

/// iceoryx aborts or hangs on most problems with the host. These checks find them first.
namespace takt::iceoryx {

/// iceoryx deletes a file of this name in /tmp, so it must be nobody else's.
inline constexpr const char* runtime_name = "takt-executor-runtime";
/// Where the gateway listens for clients. It lies beside the segment, so that a container which
/// shares the one has the other.
inline constexpr const char* client_socket = "/dev/shm/takt-clients.socket";

/// The right to run the host's one RouDi.
struct HostClaim {
  Descriptor lock;
  std::string group;               ///< Owns the payload segment, and names it.
  std::vector<std::string> files;  ///< All that the ECU will create; the segment last.
};

/// Whether this user could run RouDi here, given the space and no other RouDi. It changes nothing.
Result<> check_host();

Result<HostClaim> claim_host(std::size_t shared_bytes);

}  // namespace takt::iceoryx
