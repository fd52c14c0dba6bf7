// rocPRIM's warp and block primitives, on ROCm's headers and device libraries.
#include <gtest/gtest.h>
#include <rocprim/block/block_reduce.hpp>
#include <rocprim/block/block_scan.hpp>
#include <rocprim/warp/warp_reduce.hpp>
#include <rocprim/warp/warp_scan.hpp>

TEST(Rocprim, WarpReduce, .threads = 128) {
  using Reduce = rocprim::warp_reduce<int, warpSize>;
  __shared__ Reduce::storage_type storage[128 / warpSize];
  const int self = threadIdx.x;
  int sum = 0;
  Reduce().reduce(self, sum, storage[self / warpSize]);
  if (self % warpSize == 0)
    EXPECT_EQ(sum, warpSize * self + warpSize * (warpSize - 1) / 2);
}

TEST(Rocprim, WarpScan, .threads = 128) {
  using Scan = rocprim::warp_scan<int, warpSize>;
  __shared__ Scan::storage_type storage[128 / warpSize];
  const int lane = threadIdx.x % warpSize;
  int sum = 0;
  Scan().inclusive_scan(lane, sum, storage[threadIdx.x / warpSize]);
  EXPECT_EQ(sum, lane * (lane + 1) / 2);
}

TEST(Rocprim, BlockReduce, .blocks = 3, .threads = 256) {
  using Reduce = rocprim::block_reduce<float, 256>;
  __shared__ Reduce::storage_type storage;
  float sum = 0;
  Reduce().reduce(static_cast<float>(threadIdx.x + blockIdx.x), sum, storage);
  if (threadIdx.x == 0)
    EXPECT_EQ(sum, 255 * 128 + 256.0F * blockIdx.x);
}

TEST(Rocprim, BlockScan, .threads = 256) {
  using Scan = rocprim::block_scan<int, 256>;
  __shared__ Scan::storage_type storage;
  const int self = threadIdx.x;
  int sum = 0;
  Scan().exclusive_scan(2 * self + 1, sum, 0, storage);
  EXPECT_EQ(sum, self * self);
}
