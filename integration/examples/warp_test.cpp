// Two tests of a warp. The second fails on purpose.
#include <gpuintrin.h>
#include <gtest/gtest.h>

TEST(Warp, CountsItsLanes, .blocks = 4, .threads = 128) {
  EXPECT_EQ(__gpu_lane_sum_u32(__gpu_lane_mask(), 1), __gpu_num_lanes());
}

TEST(Warp, Has32Lanes, .threads = 64) { EXPECT_LT(__gpu_lane_id(), 32U); }
