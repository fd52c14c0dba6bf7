// The fixed-width types are the same here as in plain C++, so that functions link.
#include <gridtest/tensor.h>

__device__ uint64_t mix_in_plain_cxx(int64_t a, uint64_t b, uint_least64_t c, size_t d);

TEST(Cuda, CallsPlainCxx) { EXPECT_EQ(mix_in_plain_cxx(1, 2, 3, 4), 10U); }

TEST(Cuda, ComparesTensors) {
  EXPECT_TENSOR_EQ(gridtest::tensor<float>({2}).values({1, 2}),
                   gridtest::tensor<float>({2}).values({1, 2}));
}

[[gnu::noinline]] __device__ long add_one(long *count) {
#ifdef __HIP__
  return __hip_atomic_fetch_add(count, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT) + 1;
#else
  return __atomic_add_fetch(count, 1, __ATOMIC_RELAXED);
#endif
}

TEST(Cuda, UpdatesTheStackAtomically) {
  long count = 1;
  long *volatile untraceable = &count;
  EXPECT_EQ(add_one(untraceable), 2);
}
