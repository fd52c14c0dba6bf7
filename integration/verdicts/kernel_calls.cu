// A kernel's address is no function's.
#include <gtest/gtest.h>

__global__ void twice(int *numbers) { numbers[threadIdx.x] *= 2; }
__device__ int numbers[32];
__device__ volatile int wanted = 1;

TEST(Undefined, KernelCall, .threads = 32) {
  auto kernel = twice;
  if (wanted)
    kernel(numbers); // KernelCall
}
