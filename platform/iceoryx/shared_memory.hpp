#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <takt/error.hpp>
#include <vector>

namespace takt::iceoryx {

/// An embedded RouDi, with a publisher for each topic and pools sized so that no loan can fail.
/// A topic has numbered buffers, each of which holds one chunk at a time.
///
/// If the topics would need more than 64 publishers, their buffers are fixed slices of one chunk.
class SharedMemory {
 public:
  struct Topic {
    std::string name;  ///< For messages. In iceoryx, topics are numbered.
    std::size_t size = 0;
    std::size_t alignment = 1;
    std::size_t buffers = 0;
  };

  static Result<std::unique_ptr<SharedMemory>> create(const std::vector<Topic>& topics);
  ~SharedMemory();

  /// Releases the buffer's chunk and loans a new one. One thread at a time uses a topic.
  void* loan(std::size_t topic, std::size_t buffer) noexcept;
  /// Publishes the loaned chunk, and keeps it until the buffer's next loan.
  void publish(std::size_t topic, std::size_t buffer) noexcept;

  /// The payload segment.
  [[nodiscard]] std::span<std::byte> segment() const;
  [[nodiscard]] const std::string& segment_file() const;
  /// By iceoryx's own count. From any thread.
  [[nodiscard]] std::size_t chunks_in_use() const;

  /// For a process that must exit while a thread still uses chunks, and so cannot destroy this.
  void remove_files() const;

 private:
  struct Parts;
  explicit SharedMemory(std::unique_ptr<Parts> parts);

  static Result<std::unique_ptr<SharedMemory>> create_sliced(const std::vector<Topic>& topics);

  std::unique_ptr<Parts> parts_;
  std::vector<std::span<std::byte>> slices_;  ///< The first buffer of each topic, if sliced.
};

}  // namespace takt::iceoryx
