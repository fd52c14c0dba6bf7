// The README's example. The second test assumes NVIDIA's warp size, so it fails on gfx942.
#include <gmock/gmock.h>
#include <gridtest/gridtest.h>

__global__ void saxpy(unsigned n, float a, const float *x, float *y) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    y[i] += a * x[i];
}

TEST(Saxpy, Scales) {
  std::vector<float> x(1000, 1), y(1000, 2); // The heap is device memory.
  gridtest::launch({.blocks = 4, .threads = 256}, saxpy, 1000, 3.F, x.data(), y.data());
  EXPECT_THAT(y, testing::Each(5.F));
}

TEST(Warp, Has32Lanes, .threads = 64) { EXPECT_LT(threadIdx.x % warpSize, 32U); }
