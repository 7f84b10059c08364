#include "platform/iceoryx/shared_memory.hpp"

#include <fmt/core.h>

#include <bit>
#include <deque>
#include <iceoryx_hoofs/log/logmanager.hpp>
#include <iceoryx_posh/internal/roudi/roudi.hpp>
#include <iceoryx_posh/popo/untyped_publisher.hpp>
#include <iceoryx_posh/popo/untyped_subscriber.hpp>
#include <iceoryx_posh/roudi/iceoryx_roudi_components.hpp>
#include <iceoryx_posh/runtime/posh_runtime_single_process.hpp>
#include <iostream>
#include <map>
#include <optional>

#include "platform/iceoryx/preflight.hpp"

namespace takt::iceoryx {
namespace {

/// RouDi keeps some publishers for itself.
constexpr std::size_t max_topics = iox::MAX_PUBLISHERS - 6;
constexpr std::size_t max_buffers = iox::MAX_CHUNKS_HELD_PER_SUBSCRIBER_SIMULTANEOUSLY - 1;
constexpr std::size_t max_sample_bytes = std::size_t{1} << 30;

std::uint32_t chunk_alignment(const SharedMemory::Topic& topic) {
  return std::max<std::uint32_t>(topic.alignment, 64);
}

/// Pools are powers of two, so there are few of them and each topic draws on the one it sized.
Result<iox::mepoo::MePooConfig> size_pools(const std::vector<SharedMemory::Topic>& topics) {
  if (topics.size() > max_topics) {
    return fail(fmt::format("the ECU has {} ports that are written, and iceoryx allows {}",
                            topics.size(), max_topics));
  }
  std::map<std::uint32_t, std::uint32_t> chunks{{128, 1}};
  for (const SharedMemory::Topic& topic : topics) {
    if (topic.size > max_sample_bytes) {
      return fail(fmt::format("a sample of {} has {} bytes; the limit is {}", topic.name,
                              topic.size, max_sample_bytes));
    }
    if (topic.buffers > max_buffers) {
      return fail(
          fmt::format("{} needs {} buffers, and iceoryx allows {}; latch fewer samples or "
                      "connect fewer readers",
                      topic.name, topic.buffers, max_buffers));
    }
    const auto settings = iox::mepoo::ChunkSettings::create(topic.size, chunk_alignment(topic));
    const std::uint32_t payload =
        settings.value().requiredChunkSize() - sizeof(iox::mepoo::ChunkHeader);
    chunks[std::bit_ceil(payload)] += topic.buffers + 1;  // A publisher keeps its last chunk.
  }
  iox::mepoo::MePooConfig pools;
  for (const auto& [size, count] : chunks) pools.addMemPool({size, count});
  return pools;
}

iox::RouDiConfig_t configure(const iox::mepoo::MePooConfig& pools, const std::string& group) {
  const iox::posix::PosixGroup::string_t name(iox::cxx::TruncateToCapacity, group);
  iox::RouDiConfig_t config;
  config.m_sharedMemorySegments.push_back({name, name, pools});
  return config;
}

std::size_t shared_bytes(const iox::mepoo::MePooConfig& pools) {
  const iox::RouDiConfig_t config = configure(pools, "any");
  const iox::roudi::DefaultRouDiMemory memory(config);
  constexpr std::size_t rounding = 1 << 20;
  return iox::roudi::PortPoolMemoryBlock().size() + memory.m_introspectionMemPoolBlock.size() +
         iox::mepoo::SegmentManager<>::requiredFullMemorySize(config) + rounding;
}

/// RouDi announces itself on the standard streams, whatever the log level.
class MutedStream {
 public:
  explicit MutedStream(std::ostream& stream) : stream_(stream), buffer_(stream.rdbuf(nullptr)) {}
  ~MutedStream() { stream_.rdbuf(buffer_); }
  MutedStream(const MutedStream&) = delete;
  MutedStream& operator=(const MutedStream&) = delete;

 private:
  std::ostream& stream_;
  std::streambuf* buffer_;
};

}  // namespace

/// A publisher may hold only eight loans, so chunks are kept on the subscriber's side.
struct TopicPorts {
  TopicPorts(const iox::capro::ServiceDescription& service, const SharedMemory::Topic& topic)
      : publisher(service),
        keeper(service),
        size(topic.size),
        alignment(chunk_alignment(topic)),
        chunks(topic.buffers) {}

  iox::popo::UntypedPublisher publisher;
  iox::popo::UntypedSubscriber keeper;
  std::uint32_t size;
  std::uint32_t alignment;
  std::vector<void*> chunks;
};

struct SharedMemory::Parts {
  Parts(HostClaim host, const iox::RouDiConfig_t& config)
      : claim(std::move(host)),
        components(config),
        // With monitoring, a process that was stopped for a while aborts when it resumes.
        roudi(components.rouDiMemoryManager, components.portManager,
              {iox::roudi::MonitoringMode::OFF, false}),
        runtime({iox::cxx::TruncateToCapacity, runtime_name}) {}

  HostClaim claim;
  iox::roudi::IceOryxRouDiComponents components;
  iox::roudi::RouDi roudi;
  iox::runtime::PoshRuntimeSingleProcess runtime;
  std::deque<TopicPorts> topics;
};

Result<std::unique_ptr<SharedMemory>> SharedMemory::create(const std::vector<Topic>& topics) {
  iox::log::LogManager::GetLogManager().SetDefaultLogLevel(iox::log::LogLevel::kError,
                                                           iox::log::LogLevelOutput::kHideLogLevel);
  const auto pools = size_pools(topics);
  if (!pools) return fail(pools.error());
  auto claim = claim_host(shared_bytes(*pools));
  if (!claim) return fail(claim.error());

  const iox::RouDiConfig_t config = configure(*pools, claim->group);
  const MutedStream output(std::cout);
  const MutedStream log(std::clog);
  auto parts = std::make_unique<Parts>(std::move(*claim), config);
  for (const Topic& topic : topics) {
    const iox::capro::IdString_t number(iox::cxx::TruncateToCapacity,
                                        std::to_string(parts->topics.size()));
    const TopicPorts& ports =
        parts->topics.emplace_back(iox::capro::ServiceDescription("takt", "port", number), topic);
    TAKT_ASSERT(ports.publisher.hasSubscribers());
  }
  return std::unique_ptr<SharedMemory>(new SharedMemory(std::move(parts)));
}

SharedMemory::SharedMemory(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

SharedMemory::~SharedMemory() = default;

void* SharedMemory::loan(std::size_t topic, std::size_t buffer) noexcept {
  TopicPorts& ports = parts_->topics[topic];
  void*& chunk = ports.chunks[buffer];
  if (chunk != nullptr) ports.keeper.release(chunk);
  auto loaned = ports.publisher.loan(ports.size, ports.alignment);
  TAKT_ASSERT(!loaned.has_error());
  return chunk = loaned.value();
}

void SharedMemory::publish(std::size_t topic, std::size_t buffer) noexcept {
  TopicPorts& ports = parts_->topics[topic];
  ports.publisher.publish(ports.chunks[buffer]);
  auto kept = ports.keeper.take();
  TAKT_ASSERT(!kept.has_error() && kept.value() == ports.chunks[buffer]);
}

std::span<std::byte> SharedMemory::segment() const {
  const auto mappings =
      parts_->components.rouDiMemoryManager.segmentManager().value()->getSegmentMappings(
          iox::posix::PosixUser::getUserOfCurrentProcess());
  return {static_cast<std::byte*>(const_cast<void*>(mappings[0].m_startAddress)),
          mappings[0].m_size};
}

void SharedMemory::remove_files() const {
  for (const std::string& file : parts_->claim.files) unlink(file.c_str());
}

}  // namespace takt::iceoryx
