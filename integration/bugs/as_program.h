// Makes the corpus a CUDA program for nvcc: each case is a kernel, which a host test launches.
#pragma once

#include <cassert>
#include <cstdint>
#include <cstring>
#include <gtest/gtest.h>

namespace gridtest {

struct Shape {
  dim3 blocks = 1, threads = 1;
  unsigned shared_bytes = 0, phases = 1, timeout_s = 0;
};

static __device__ unsigned present_phase;

__device__ inline unsigned phase() { return present_phase; }

template <typename Element> __device__ Element *dynamic_shared() {
  extern __shared__ int4 memory[];
  return reinterpret_cast<Element *>(memory);
}

__device__ inline size_t length_of(const char *text) {
  size_t length = 0;
  while (text[length] != '\0')
    ++length;
  return length;
}

__device__ inline int acquired(int value) {
  __threadfence();
  return value;
}

inline void run_case(void (*kernel)(), const Shape &shape) {
  for (unsigned phase = 0; phase < shape.phases; ++phase) {
    cudaMemcpyToSymbol(present_phase, &phase, sizeof phase);
    kernel<<<shape.blocks, shape.threads, shape.shared_bytes>>>();
  }
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
}

} // namespace gridtest

#define CASE(name, ...)                                                                            \
  template <bool k_fixed> __global__ void name();                                                  \
  TEST(Buggy, name) { gridtest::run_case(::name<false>, {__VA_ARGS__}); }                          \
  TEST(Fixed, name) { gridtest::run_case(::name<true>, {__VA_ARGS__}); }                           \
  template <bool k_fixed> __global__ void name()

#define SHARED __shared__
#define DEVICE __device__

// The corpus is written in clang's words. Macros keep a case's own line the one that is blamed.
#undef EXPECT_TRUE
#undef EXPECT_EQ
#define EXPECT_TRUE(condition) assert(condition)
#define EXPECT_EQ(a, b) assert((a) == (b))
#define barrier() __syncthreads()
#define calloc(count, size) memset(malloc((count) * (size)), 0, (count) * (size))
#define strlen gridtest::length_of
#define __gpu_constant __constant__
#define __gpu_thread_id(axis) ((axis) == 0 ? threadIdx.x : threadIdx.y)
#define __gpu_block_id(axis) blockIdx.x
#define __gpu_lane_id() (threadIdx.x % 32)
#define __gpu_num_lanes() 32
#define __gpu_sync_lane(mask) __syncwarp(mask)
#define __gpu_ballot(mask, value) __ballot_sync(mask, value)
#define __nvvm_shfl_sync_idx_i32(mask, value, lane, last) __shfl_sync(mask, value, lane)
#define __atomic_fetch_add(place, value, order) atomicAdd(place, value)
#define __atomic_fetch_or(place, value, order) atomicOr(place, value)
#define __atomic_exchange_n(place, value, order) gridtest::acquired(atomicExch(place, value))
#define __atomic_load_n(place, order) gridtest::acquired(atomicOr(place, 0))
#define __atomic_store_n(place, value, order) (__threadfence(), atomicExch(place, value))
