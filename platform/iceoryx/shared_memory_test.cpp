#include "platform/iceoryx/shared_memory.hpp"

#include "platform/testing/allocation_guard.hpp"
#include "platform/testing/files.hpp"
#include "platform/testing/private_host.hpp"

namespace takt::iceoryx {

using Iceoryx = testing::PrivateHost;

TEST_F(Iceoryx, EveryBufferKeepsItsChunkWhileOthersAreRenewedWithoutAllocating) {
  constexpr std::size_t buffers = 600;
  const auto memory =
      SharedMemory::create({{"Many", 100, 8, buffers}, {"Large", 4 << 20, 256, 2}}).value();
  std::vector<std::size_t*> chunks(buffers);
  {
    const testing::AllocationGuard guard;
    for (std::size_t turn = 0; turn < 5 * buffers; ++turn) {
      const std::size_t buffer = turn * 7 % buffers;
      *(chunks[buffer] = static_cast<std::size_t*>(memory->loan(0, buffer))) = buffer;
      memory->publish(0, buffer);
      ASSERT_EQ(reinterpret_cast<std::uintptr_t>(memory->loan(1, turn % 2)) % 256, 0U);
      memory->publish(1, turn % 2);
    }
    EXPECT_EQ(guard.allocations(), 0U);
  }
  EXPECT_EQ(memory->chunks_in_use(), buffers + 2);
  const std::span<std::byte> segment = memory->segment();
  for (std::size_t buffer = 0; buffer < buffers; ++buffer) {
    EXPECT_EQ(*chunks[buffer], buffer);
    const auto* address = reinterpret_cast<const std::byte*>(chunks[buffer]);
    EXPECT_TRUE(address >= segment.data() && address < segment.data() + segment.size());
  }
}

TEST_F(Iceoryx, MoreTopicsThanPublishersOrSizesThanPoolsGetBuffersOfTheirOwn) {
  for (const std::size_t count : {40, 600}) {
    std::vector<SharedMemory::Topic> topics(count);
    for (std::size_t i = 0; i < count; ++i) topics[i] = {"Any", 1 + 70 * i, 8U << i % 6, 2};
    const auto memory = SharedMemory::create(topics).value();
    std::map<std::uintptr_t, std::size_t> sizes;
    for (std::size_t i = 0; i < 2 * count; ++i) {
      const auto address = reinterpret_cast<std::uintptr_t>(memory->loan(i / 2, i % 2));
      memory->publish(i / 2, i % 2);
      EXPECT_EQ(address % topics[i / 2].alignment, 0U);
      sizes[address] = topics[i / 2].size;
    }
    EXPECT_EQ(sizes.size(), 2 * count);
    std::uintptr_t end = 0;
    for (const auto& [address, size] : sizes)
      EXPECT_GE(address, std::exchange(end, address + size));
  }
}

TEST_F(Iceoryx, WhatItCannotHoldIsRefusedBeforeItAborts) {
  const auto cause = [](const std::vector<SharedMemory::Topic>& topics) {
    const auto memory = SharedMemory::create(topics);
    return memory ? "" : memory.error().text();
  };
  EXPECT_TRUE(testing::contains(cause({{"Huge", std::size_t{3} << 30, 8, 1}}), "Huge"));
  EXPECT_TRUE(testing::contains(cause({507, {"Any", 4 << 20, 8, 1}}), "all ports together"));
  EXPECT_EQ(cause({506, {std::string(200, ',') + " /", 8, 8, 1}}), "");
}

}  // namespace takt::iceoryx
