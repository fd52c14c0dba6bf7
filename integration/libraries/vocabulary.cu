// One CUDA file for both vendors. With a toolkit it is also built on NVIDIA's own headers, which
// checks the expectations here against theirs.
#include "reductions.cuh"

#include <gridtest/gridtest.h>
#include <string>
#include <vector>

TEST(Cuda, KnowsItsPlace, .blocks = {2, 3, 1}, .threads = {4, 2, 5}) {
  const dim3 size = blockDim;
  const uint3 place = threadIdx;
  const unsigned block = blockIdx.y * gridDim.x + blockIdx.x;
  EXPECT_EQ(((block * size.z + place.z) * size.y + place.y) * size.x + place.x,
            __gridtest_thread_index());
  EXPECT_EQ(side(), 2);
}

TEST(Cuda, SumsABlock, .blocks = 2, .threads = 256) {
  EXPECT_EQ(block_sum(threadIdx.x + blockIdx.x), 255 * 128 + 256 * static_cast<int>(blockIdx.x));
  EXPECT_EQ(warp_sum(0.5), 0.5 * warpSize);
}

TEST(Cuda, UsesDynamicSharedMemory, .threads = 100, .shared_bytes = 400) {
  EXPECT_EQ(reverse_in_block(threadIdx.x), 99.0F - threadIdx.x);
}

TEST(Cuda, ShufflesWithinGroups, .threads = 64) {
  const int self = threadIdx.x;
  EXPECT_EQ(__shfl_sync(0xffffffff, self, 11, 8), self / 8 * 8 + 3);
  EXPECT_EQ(__shfl_up_sync(0xffffffff, self, 3, 8), self % 8 < 3 ? self : self - 3);
  EXPECT_EQ(__shfl_down_sync(0xffffffff, self, 3, 16), self % 16 > 12 ? self : self + 3);
  EXPECT_EQ(__shfl_xor_sync(0xffffffff, self, 8, 8), self & ~8);
  EXPECT_EQ(__shfl_xor_sync(0xffffffff, 1LL * self << 33, 1), 1LL * (self ^ 1) << 33);
}

TEST(Cuda, Votes, .threads = 128) {
  const unsigned lane = threadIdx.x % warpSize;
  EXPECT_EQ(__popcll(__ballot_sync(0xffffffff, lane % 4 == 0)), warpSize / 4);
  EXPECT_TRUE(__any_sync(0xffffffff, lane == warpSize - 1U));
  EXPECT_FALSE(__all_sync(0xffffffff, lane != warpSize - 1U));
  EXPECT_EQ(__syncthreads_count(threadIdx.x % 3 == 0), 43);
  EXPECT_TRUE(__syncthreads_or(threadIdx.x == 100));
  EXPECT_FALSE(__syncthreads_and(threadIdx.x != 100));
}

__device__ struct {
  unsigned up, down, bits;
  int least, greatest, winners, owner;
  float real;
} totals;

TEST(Cuda, CountsAtomically, .blocks = 2, .threads = 50, .phases = 2) {
  const int self = blockIdx.x * blockDim.x + threadIdx.x;
  if (gridtest::phase() == 0) {
    atomicInc(&totals.up, 6);
    atomicDec(&totals.down, 6);
    atomicOr(&totals.bits, 1U << self % 5);
    atomicMin(&totals.least, -self);
    atomicMax(&totals.greatest, self);
    atomicAdd(&totals.real, 0.25F);
    if (atomicCAS(&totals.owner, 0, self + 1) == 0)
      atomicSub(&totals.winners, -1);
    return;
  }
  EXPECT_EQ(totals.up, 100U % 7);
  EXPECT_EQ(totals.down, 7 - 100U % 7);
  EXPECT_EQ(totals.bits, 31U);
  EXPECT_EQ(totals.greatest - totals.least, 198);
  EXPECT_EQ(totals.real, 25);
  EXPECT_EQ(totals.winners, 1);
}

__constant__ int k_table[] = {0, 1, 0x50};

TEST(Cuda, HasIntrinsics, .threads = 3) {
  const int value = k_table[threadIdx.x];
  const int3 expected[] = {{32, 0, 0}, {31, 1, 1}, {25, 5, 2}};
  EXPECT_EQ(__clz(value), expected[threadIdx.x].x);
  EXPECT_EQ(__ffs(value), expected[threadIdx.x].y);
  EXPECT_EQ(__popc(__brev(value)), expected[threadIdx.x].z);
  EXPECT_EQ(min(value, 1) + max(value, 1), value + 1);
  const float4 vector = make_float4(4, value, 0, 1);
  EXPECT_EQ(__float_as_uint(vector.w), 0x3f800000U);
  EXPECT_NEAR(rsqrtf(vector.x) + expf(vector.z), 1.5, 1e-6);
}

TEST(Cuda, UsesTheLibraries, .threads = 4) {
  const std::vector<int> values(threadIdx.x + 1, 7);
  EXPECT_EQ(std::to_string(values.size() * values.back()).size(), threadIdx.x == 0 ? 1U : 2U);
  printf("thread %u has %.1f %s\n", threadIdx.x, 0.5 * threadIdx.x, "apples");
}
