#pragma once

#include <array>
#include <takt/device.hpp>

namespace takt::gpu::test {

using SmMarks = std::array<bool, 1024>;

/// Enqueues many more blocks than a GPU holds. Each marks the SM on which it ran.
void enqueue_marking(Stream stream, SmMarks* marks);

}  // namespace takt::gpu::test
