#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <takt/error.hpp>

#include "platform/dds/wire_type.hpp"

/// Cyclone DDS on loopback, for any port type. Topics are best-effort and volatile: the next
/// sample is worth more than a repeat of a lost one.
namespace takt::dds {

/// One thread at a time.
class Writer {
 public:
  Writer(std::int32_t entity, WireType type) : entity_(entity), type_(std::move(type)) {}

  /// Sends on the calling thread.
  bool write(const void* sample);

 private:
  std::int32_t entity_;
  WireType type_;
};

/// One thread at a time.
class Reader {
 public:
  enum class Taken : std::uint8_t {
    nothing,
    sample,
    other_layout,  ///< Its writer is takt too, but lists other fields. The buffer holds no sample.
  };

  Reader(WireType type, std::uint64_t layout, std::function<void()> on_data)
      : type_(std::move(type)), layout_(layout), on_data_(std::move(on_data)) {}

  /// The oldest sample that waits, written into `sample`.
  Taken take(void* sample);

 private:
  friend class Participant;

  bool has_own_layout(std::uint64_t writer);

  std::int32_t entity_ = 0;
  WireType type_;
  std::uint64_t layout_;
  std::function<void()> on_data_;
  std::uint64_t last_good_writer_ = 0;
};

inline constexpr int max_domain = 232;

/// Owns its readers and writers. Cyclone's threads inherit the scheduling of the thread that joins.
class Participant {
 public:
  static Result<std::unique_ptr<Participant>> join(int domain);
  ~Participant();
  Participant(const Participant&) = delete;
  Participant& operator=(const Participant&) = delete;

  /// On the wire the topic is `rt/<topic>`, as in ROS 2.
  Result<Writer*> writer(const std::string& topic, const PortType& type);
  /// Keeps the last `depth` samples. `on_data` runs on a thread of Cyclone's, and must not block.
  Result<Reader*> reader(const std::string& topic, const PortType& type, int depth,
                         std::function<void()> on_data = {});

 private:
  Participant() = default;

  Result<std::int32_t> create_topic(const std::string& topic, const WireType& type) const;

  std::int32_t domain_ = 0;
  std::int32_t participant_ = 0;
  std::deque<Writer> writers_;
  std::deque<Reader> readers_;
};

}  // namespace takt::dds
