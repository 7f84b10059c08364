#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <string_view>
#include <takt/time.hpp>

#include "platform/core/descriptor.hpp"
#include "platform/core/spsc_queue.hpp"
#include "platform/core/thread.hpp"
#include "runtime/fault_memory/fault_file.hpp"

namespace takt::runtime {

/// Text that needs no allocation. What does not fit is cut off.
template <std::size_t N>
class ShortText {
 public:
  ShortText() = default;
  ShortText(std::string_view text) noexcept : size_(text.copy(letters_.data(), N)) {}
  ShortText(const char* text) noexcept : ShortText(std::string_view(text)) {}
  ShortText(const std::string& text) noexcept : ShortText(std::string_view(text)) {}

  [[nodiscard]] std::string_view view() const noexcept { return {letters_.data(), size_}; }

 private:
  std::array<char, N> letters_{};
  std::size_t size_ = 0;
};

/// Something went wrong. It is trivially copyable.
struct FaultEvent {
  struct Value {
    ShortText<32> name;  ///< With its unit. Empty: unused.
    double value = 0;
  };

  ShortText<32> kind;     ///< Such as `deadline_miss`.
  ShortText<128> source;  ///< The task, topic or process.
  CalendarTime time = std::chrono::system_clock::now();
  std::uint64_t count = 1;      ///< Occurrences that this event stands for.
  std::uint64_t threshold = 1;  ///< Debouncing: occurrences in one episode before it is stored.
  std::array<Value, 12> snapshot{};

  /// Adds a value to the snapshot, if there is room.
  FaultEvent& with(std::string_view name, double value) noexcept;
};

/// Keeps debounced faults across runs. A thread of its own, at normal priority, writes the file,
/// so whoever reports never waits for the disk.
class FaultMemory {
 public:
  static constexpr std::size_t max_records = 128;
  /// Events that can wait for the memory's thread.
  static constexpr std::size_t max_waiting = 512;
  /// An episode ends when its fault has not occurred for this long.
  static constexpr Duration episode_gap = std::chrono::seconds(1);

  /// Carries on with what the file holds. A damaged or newer file is set aside. Without a path, or
  /// with one that cannot be used, faults are kept for this run only: no disk stops an ECU.
  static std::unique_ptr<FaultMemory> open(const std::filesystem::path& path);
  /// Saves what is new.
  ~FaultMemory();

  /// Wait-free, for one thread at a time.
  void report(const FaultEvent& event) noexcept;

  // These are for any thread that may block.

  /// With all that has been reported so far.
  StoredFaults contents();
  /// Fails if the file still holds the old faults.
  Result<> clear();
  /// Writes what is new at once. The memory does so by itself, at most once a second.
  Result<> save();

 private:
  /// The episode in which a fault is, whether or not it has reached its threshold.
  struct Episode {
    std::string kind;
    std::string source;
    CalendarTime first;
    CalendarTime last;
    std::uint64_t count = 0;
    std::uint64_t stored = 0;  ///< Of those, the ones that its record has counted.
  };

  FaultMemory() = default;

  Result<> attach(const std::filesystem::path& path);
  Result<> set_aside(const std::filesystem::path& path, const Diagnostics& cause);
  void keep_saving();
  bool has_news();
  // These three need `state_mutex_`.
  void take_waiting();
  Episode& episode_of(const FaultEvent& event);
  void store(const FaultEvent& event, Episode& episode);

  SpscQueue<FaultEvent> waiting_{max_waiting};
  std::atomic<std::uint64_t> overflow_{0};  ///< Relaxed: occurrences that found the queue full.

  std::mutex state_mutex_;  ///< Never held while the disk is used. Its holder is the consumer.
  std::vector<Episode> episodes_;
  StoredFaults faults_;
  std::atomic<bool> unsaved_{false};

  std::mutex file_mutex_;
  std::filesystem::path path_;
  Descriptor lock_;

  Semaphore closing_;
  std::unique_ptr<Thread> saver_;
};

}  // namespace takt::runtime
