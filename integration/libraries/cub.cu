// CUB's warp and block primitives, from the CUDA toolkit.
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <gtest/gtest.h>

TEST(Cub, WarpReduce, .threads = 128) {
  using Reduce = cub::WarpReduce<int>;
  __shared__ Reduce::TempStorage storage[4];
  const int self = threadIdx.x;
  const int sum = Reduce(storage[self / 32]).Sum(self);
  if (self % 32 == 0)
    EXPECT_EQ(sum, 32 * self + 31 * 16);
}

TEST(Cub, WarpScan, .threads = 64) {
  using Scan = cub::WarpScan<int>;
  __shared__ Scan::TempStorage storage[2];
  const int lane = threadIdx.x % 32;
  int sum = 0;
  Scan(storage[threadIdx.x / 32]).InclusiveSum(lane, sum);
  EXPECT_EQ(sum, lane * (lane + 1) / 2);
}

TEST(Cub, BlockReduce, .blocks = 3, .threads = 256) {
  using Reduce = cub::BlockReduce<float, 256>;
  __shared__ Reduce::TempStorage storage;
  const float sum = Reduce(storage).Sum(static_cast<float>(threadIdx.x + blockIdx.x));
  if (threadIdx.x == 0)
    EXPECT_EQ(sum, 255 * 128 + 256.0F * blockIdx.x);
}

TEST(Cub, BlockScan, .threads = 128) {
  using Scan = cub::BlockScan<int, 128>;
  __shared__ Scan::TempStorage storage;
  const int self = threadIdx.x;
  int sum = 0;
  Scan(storage).ExclusiveSum(2 * self + 1, sum);
  EXPECT_EQ(sum, self * self);
}

TEST(Cub, BlockRadixSort, .threads = 128) {
  using Sort = cub::BlockRadixSort<int, 128, 4>;
  __shared__ Sort::TempStorage storage;
  const int first = 4 * threadIdx.x;
  int keys[4];
  for (int index = 0; index < 4; ++index)
    keys[index] = (first + index) * 197 % 512 - 256;
  Sort(storage).Sort(keys);
  for (int index = 0; index < 4; ++index)
    EXPECT_EQ(keys[index], first + index - 256);
}
