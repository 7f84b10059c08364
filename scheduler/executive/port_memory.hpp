#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

#include "scheduler/executive/schedule.hpp"

namespace takt::executive {

/// The most samples that a channel can have in use at once.
struct BufferCount {
  std::size_t written = 0;   ///< By jobs, or by the gateway.
  std::size_t reserved = 0;  ///< For fallbacks, twins and the executive, which call no transport.

  [[nodiscard]] std::size_t total() const { return written + reserved; }
};

/// One entry for each channel.
std::vector<BufferCount> count_buffers(const Schedule& schedule);

/// Where samples live. A channel has a fixed number of buffers, each backed by one chunk at a
/// time. After set-up, only the thread that writes a channel makes calls for it.
class PortMemory {
 public:
  virtual ~PortMemory() = default;

  /// Gives up the buffer's old chunk, which nobody reads any more, and returns one to write.
  virtual void* loan(std::size_t channel, std::size_t buffer) noexcept = 0;
  /// Ends the writing. The chunk stays readable until the buffer's next loan.
  virtual void commit(std::size_t channel, std::size_t buffer) noexcept = 0;
  /// Holds every chunk.
  [[nodiscard]] virtual std::span<std::byte> region() const = 0;
};

/// Plain memory, for virtual time.
class HeapMemory final : public PortMemory {
 public:
  explicit HeapMemory(const Schedule& schedule);

  void* loan(std::size_t channel, std::size_t buffer) noexcept override;
  void commit(std::size_t, std::size_t) noexcept override {}
  [[nodiscard]] std::span<std::byte> region() const override { return {memory_.get(), size_}; }

 private:
  struct Pool {
    std::size_t offset;
    std::size_t stride;
  };

  std::vector<Pool> pools_;
  std::size_t size_ = 0;
  std::unique_ptr<std::byte, void (*)(void*)> memory_{nullptr, std::free};
};

}  // namespace takt::executive
