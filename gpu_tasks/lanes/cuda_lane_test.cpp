#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <array>

#include "gpu_tasks/lanes/gpu.hpp"
#include "gpu_tasks/lanes/test_lane.hpp"
#include "platform/testing/allocation_guard.hpp"
#include "platform/testing/files.hpp"

namespace takt::gpu {

TEST(GpuLane, ReplaysAGraphWithNewDataAndNoAllocation) {
  const testing::TestLane gpu;
  if (gpu.lane() == nullptr) GTEST_SKIP() << gpu.why_not();
  int* host = gpu.lane()->pinned<int>(2).value();
  int* device = gpu.lane()->device<int>().value().address;
  Graph* graph = gpu.lane()
                     ->capture([&](Stream stream) {
                       cudaMemcpyAsync(device, host, sizeof(int), cudaMemcpyDefault, stream);
                       cudaMemcpyAsync(host + 1, device, sizeof(int), cudaMemcpyDefault, stream);
                     })
                     .value();
  ASSERT_TRUE(graph->replay());

  const testing::AllocationGuard guard;
  for (int i = 1; i <= 2000; ++i) {
    host[0] = i;
    ASSERT_TRUE(graph->replay());
    ASSERT_EQ(host[1], i);
  }
  EXPECT_EQ(guard.allocations(), 0U);
  const TaskLane::Use use = gpu.lane()->take_use();
  EXPECT_FALSE(use.failed);
  EXPECT_GT(use.time, Duration::zero());
}

TEST(GpuLane, StreamsGetThePrioritiesAskedFor) {
  auto gpu = open_gpu();
  if (!gpu) GTEST_SKIP() << gpu.error().text();
  const auto priorities = cuda_priorities({3, 2, 1}, (*gpu)->priority_range()).value();
  for (const int asked : priorities) {
    int got = 1;
    ASSERT_EQ(cudaStreamGetPriority((*gpu)->create_stream(asked).value(), &got), cudaSuccess);
    EXPECT_EQ(got, asked);
  }
}

TEST(GpuLaneErrors, WorkThatWaitsCannotBeCaptured) {
  const testing::TestLane gpu;
  if (gpu.lane() == nullptr) GTEST_SKIP() << gpu.why_not();
  const auto graph = gpu.lane()->capture([](Stream stream) { cudaStreamSynchronize(stream); });
  ASSERT_FALSE(graph);
  EXPECT_TRUE(testing::contains(graph.error().text(), "cannot capture"));
}

TEST(GpuLaneErrors, AFailedLaunchLosesTheLaneForGood) {
  const testing::TestLane gpu;
  if (gpu.lane() == nullptr) GTEST_SKIP() << gpu.why_not();
  Graph* graph = gpu.lane()->capture([](Stream) {}).value();
  ASSERT_TRUE(graph->replay());
  gpu.lane()->fail_next_launch();
  EXPECT_FALSE(graph->replay());
  EXPECT_TRUE(gpu.lane()->take_use().failed);
  EXPECT_FALSE(graph->replay());
}

TEST(GpuLaneErrors, TooMuchMemoryNamesTheSize) {
  const testing::TestLane gpu;
  if (gpu.lane() == nullptr) GTEST_SKIP() << gpu.why_not();
  const auto memory = gpu.lane()->allocate(Lane::Memory::device, std::size_t{1} << 50);
  ASSERT_FALSE(memory);
  EXPECT_TRUE(testing::contains(memory.error().text(), "1125899906842624 bytes of device memory"));
}

}  // namespace takt::gpu
