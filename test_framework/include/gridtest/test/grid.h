// Where a thread is in its test's grid, and what threads share.
#pragma once

#include <gpuintrin.h>
#include <gridtest/device.h>
#include <gridtest/test/interface.h>

#if defined(__CUDA__) || defined(__HIP__)
extern __attribute__((shared, aligned(16))) char __gridtest_dynamic_shared[];
#else
extern __attribute__((aligned(16))) __gpu_local char __gridtest_dynamic_shared[];
#endif

namespace gridtest {

/// The calling thread's index in the grid: by block, then by thread, x fastest.
GRIDTEST_DEVICE inline uint64_t thread_index() { return __gridtest_thread_index(); }

GRIDTEST_DEVICE inline uint32_t block_size() {
  return __gpu_num_threads_x() * __gpu_num_threads_y() * __gpu_num_threads_z();
}

GRIDTEST_DEVICE inline uint32_t index_in_block() {
  return (__gpu_thread_id_z() * __gpu_num_threads_y() + __gpu_thread_id_y()) *
             __gpu_num_threads_x() +
         __gpu_thread_id_x();
}

GRIDTEST_DEVICE inline uint64_t thread_count() {
  return uint64_t{block_size()} * __gpu_num_blocks_x() * __gpu_num_blocks_y() *
         __gpu_num_blocks_z();
}

/// Which of the test's `.phases` this launch is, from 0.
GRIDTEST_DEVICE inline uint32_t phase() { return __gridtest_context()->phase; }

/// Waits for the block's threads that have not ended, and makes their writes visible to each other.
GRIDTEST_DEVICE inline void barrier() { __gridtest_barrier(); }

/// The block's `.shared_bytes` of memory, aligned to 16 bytes and not initialised.
template <class T = char> GRIDTEST_DEVICE T *dynamic_shared() {
  static_assert(alignof(T) <= 16, "dynamic shared memory is aligned to 16 bytes");
  return (T *)__gridtest_dynamic_shared; // Only a C-style cast can drop an address space.
}

/// For `.threads`: makes a test of each block size.
template <class... Sizes> constexpr protocol::BlockSweep sweep(Sizes... sizes) {
  static_assert(sizeof...(sizes) >= 1 && sizeof...(sizes) <= protocol::k_max_sweep,
                "a sweep has from 1 to 15 block sizes");
  // A size out of range stays so, and is refused when the test runs.
  const auto narrowed = [](int64_t size) -> int16_t {
    return size < 0 ? 0 : size > INT16_MAX ? INT16_MAX : size;
  };
  return {sizeof...(sizes), {narrowed(sizes)...}};
}

/// One thread, and the sizes at and around one and two warps of either width.
inline constexpr protocol::BlockSweep k_warp_edges =
    sweep(1, 31, 32, 33, 63, 64, 65, 127, 128, 129);

} // namespace gridtest
