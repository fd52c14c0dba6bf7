// Lets a cuda::barrier be __shared__. Clang refuses such a variable if its destructor has a body,
// where nvcc only warns. So that body becomes a function that nothing calls.
#pragma once

#include <cuda/std/__barrier/barrier.h>

// `barrier()` is first the default constructor, which stays as it is, and then the destructor.
#define GRIDTEST_BARRIER()                                                                         \
  barrier() = default;                                                                             \
  __host__ __device__ void __invalidate()
#pragma push_macro("GRIDTEST_BARRIER")
#undef GRIDTEST_BARRIER
#define GRIDTEST_BARRIER() _Pragma("pop_macro(\"GRIDTEST_BARRIER\")") barrier()
#define GRIDTEST_BARRIER_WITH(...) barrier(__VA_ARGS__)
#define barrier(...) GRIDTEST_BARRIER##__VA_OPT__(_WITH)(__VA_ARGS__)

#include_next <cuda/__barrier/barrier_block_scope.h>

#undef barrier
#undef GRIDTEST_BARRIER_WITH
#undef GRIDTEST_BARRIER
