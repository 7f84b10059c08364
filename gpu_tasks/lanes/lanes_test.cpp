#include <gtest/gtest.h>

#include "gpu_tasks/lanes/gpu.hpp"
#include "platform/testing/files.hpp"

namespace takt::gpu {

TEST(LanePriorities, SpanTheDevicesRangeInOrder) {
  EXPECT_EQ(cuda_priorities({1, 30, 20}, {0, -5}).value(), (std::vector{0, -5, -3}));
  EXPECT_EQ(cuda_priorities({7, 7}, {0, -5}).value(), (std::vector{-5, -5}));
  EXPECT_EQ(cuda_priorities({2, 1, 2}, {0, -1}).value(), (std::vector{-1, 0, -1}));
}

TEST(LanePriorities, MoreThanTheDeviceHasIsAnError) {
  const auto priorities = cuda_priorities({3, 2, 1}, {0, -1});
  ASSERT_FALSE(priorities);
  EXPECT_TRUE(testing::contains(priorities.error().text(), "has only 2"));
}

}  // namespace takt::gpu
