// What the corpus of buggy kernels shares.
//
// A case is one function, which is the test Buggy.NAME with `k_fixed` false and its twin Fixed.NAME
// with it true. A comment "BUG: TEXT" stands above the line that must be blamed, with words that
// the report must have. "BUG on PROCESSORS: TEXT" is for a mistake that only those have or can
// show.
#pragma once

#include <stdlib.h>

#ifdef __NVCC__
#include "as_program.h"
#else
#include <gpuintrin.h>
#include <gridtest/gridtest.h>

#define CASE(name, ...)                                                                            \
  template <bool k_fixed> DEVICE static void name();                                               \
  TEST(Buggy, name __VA_OPT__(, ) __VA_ARGS__) { ::name<false>(); }                                \
  TEST(Fixed, name __VA_OPT__(, ) __VA_ARGS__) { ::name<true>(); }                                 \
  template <bool k_fixed> DEVICE static void name()

#define SHARED [[clang::loader_uninitialized]] static __gpu_local
#if defined(__CUDA__) || defined(__HIP__)
#define DEVICE __device__
#else
#define DEVICE
#endif

using gridtest::barrier;
#endif

DEVICE inline int thread() { return __gpu_thread_id(0); }
DEVICE inline int block() { return __gpu_block_id(0); }
DEVICE inline int lane() { return __gpu_lane_id(); }
DEVICE inline int lanes() { return __gpu_num_lanes(); }
DEVICE inline uint64_t all_lanes() { return ~uint64_t{0} >> (64 - lanes()); }

/// The value, which the compiler must compute and can then assume nothing about.
template <typename T> DEVICE T opaque(T value) {
#if defined(__NVPTX__) || defined(__CUDACC__)
  if constexpr (sizeof(T) == 8) // NOLINT(bugprone-branch-clone): the constraints differ.
    asm volatile("" : "+l"(value) : : "memory");
  else
    asm volatile("" : "+r"(value) : : "memory");
#else
  asm volatile("" : "+v"(value) : : "memory");
#endif
  return value;
}

/// To the checkers, a value is used only if it decides something or leaves the thread.
DEVICE inline void use(int value) {
  if (opaque(value) == 12345)
    opaque(0);
}

DEVICE inline int *allocate(int count) {
  return opaque(static_cast<int *>(malloc(count * sizeof(int))));
}

// A function would be blamed instead of its caller.
#define ATOMIC_ADD(place, value) __atomic_fetch_add(place, value, __ATOMIC_RELAXED)
