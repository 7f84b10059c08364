#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <set>

#include "gpu_tasks/lanes/cuda_status.hpp"
#include "gpu_tasks/lanes/gpu.hpp"
#include "gpu_tasks/lanes/test_kernels.hpp"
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

TEST(GpuLane, RunsWorkThatIsEnqueuedAnewEachTime) {
  const testing::TestLane gpu;
  if (gpu.lane() == nullptr) GTEST_SKIP() << gpu.why_not();
  char* host = gpu.lane()->pinned<char>().value();
  for (char i = 1; i < 100; ++i) {
    ASSERT_TRUE(gpu.lane()->run([&](Stream stream) { cudaMemsetAsync(host, i, 1, stream); }));
    ASSERT_EQ(*host, i);
  }
  EXPECT_GT(gpu.lane()->take_use().time, Duration::zero());
  EXPECT_FALSE(gpu.lane()->run([](Stream stream) { cudaMemsetAsync(nullptr, 0, 1, stream); }));
  EXPECT_TRUE(gpu.lane()->take_use().failed);
}

/// The SMs on which a lane's work runs: captured, enqueued, and on a stream of a library's own.
std::set<int> sms_used(Gpu& gpu, std::size_t index, int cuda_priority) {
  TaskLane& lane = *gpu.create_lane(index, {}).value();
  test::SmMarks* marks = lane.pinned<test::SmMarks>().value();
  cudaStream_t own = nullptr;
  const auto mark = [&](Stream stream) {
    int priority = 1;
    cudaStreamGetPriority(stream, &priority);
    EXPECT_EQ(priority, cuda_priority);
    test::enqueue_marking(stream, marks);
  };
  Graph* graph = nullptr;
  EXPECT_TRUE(gpu.confine(index, [&] {
    graph = lane.capture([&](Stream stream) { test::enqueue_marking(stream, marks); }).value();
    return checked(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking), "create a stream");
  }));
  EXPECT_TRUE(graph->replay());
  EXPECT_GT(lane.take_use().time, Duration::zero());
  EXPECT_TRUE(lane.run(mark));
  EXPECT_GT(lane.take_use().time, Duration::zero());
  test::enqueue_marking(own, marks);
  EXPECT_EQ(cudaStreamSynchronize(own), cudaSuccess);
  cudaStreamDestroy(own);

  std::set<int> sms;
  for (int sm = 0; sm < std::ssize(*marks); ++sm) {
    if ((*marks)[sm]) sms.insert(sm);
  }
  return sms;
}

TEST(GpuLane, LanesGetTheirPrioritiesAndStayOnTheirOwnSms) {
  for (const bool limited : {false, true}) {
    const auto opened = open_gpu();
    if (!opened) GTEST_SKIP() << opened.error().text();
    Gpu& gpu = **opened;
    if (gpu.offer().groups < 6) GTEST_SKIP() << "too few groups of SMs";
    const int group = gpu.offer().group_sms;
    const Layout layout = gpu.open_lanes({.lanes = {{"A", 3, 1}, {"B", 2, group + 1}, {"C", 1}},
                                          .sms = limited ? 5 * group : gpu.offer().sms})
                              .value();
    std::set<int> taken;
    for (std::size_t i = 0; i < layout.lanes.size(); ++i) {
      const auto [priority, reserved] = layout.lanes[i];
      std::set<int> used = sms_used(gpu, i, priority);
      EXPECT_EQ(std::ssize(used), reserved > 0 ? reserved : layout.shared_sms);
      taken.merge(used);
      EXPECT_TRUE(used.empty()) << "lane " << i << " ran on the SMs of another";
    }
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
