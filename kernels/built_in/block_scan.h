// Prefix sums over a block of any size and shape, with warps of either width.
#pragma once

#include "numbers.h"

namespace gridtest::kernels {

/// The value of lane `source`. Every lane of `lanes` must call it.
template <class T> T value_of_lane(uint64_t lanes, uint32_t source, T value) {
  uint32_t words[sizeof(T) / 4];
  __builtin_memcpy(words, &value, sizeof value);
  for (uint32_t &word : words)
    word = __gpu_shuffle_idx_u32(lanes, source, word, __gpu_num_lanes());
  __builtin_memcpy(&value, words, sizeof value);
  return value;
}

template <class Sum> struct BlockSums {
  Sum through_thread; ///< Of the values of the threads up to and including the caller.
  Sum total;
};

/// Every thread of the block must call it. Each warp scans its lanes by shuffles, and then adds
/// the totals of the warps before it.
template <class Sum> [[gnu::noinline]] BlockSums<Sum> scan_block(Sum value) {
  constexpr uint32_t k_most_warps = 1024 / 32;
  [[clang::loader_uninitialized]] static __gpu_local Sum warp_totals[k_most_warps];

  const uint32_t width = __gpu_num_lanes();
  const uint32_t warp = index_in_block() / width, lane = index_in_block() % width;
  // The last warp may be partial. The active mask would not do: on NVIDIA it has only the lanes
  // that happen to be converged.
  const uint32_t present = __builtin_elementwise_min(width, block_size() - warp * width);
  const uint64_t lanes = ~0ULL >> (64 - present);

  for (uint32_t step = 1; step < present; step *= 2) {
    const Sum earlier = value_of_lane(lanes, lane >= step ? lane - step : lane, value);
    if (lane >= step)
      value += earlier;
  }
  if (lane == present - 1)
    warp_totals[warp] = value;
  barrier();

  BlockSums<Sum> sums{value, 0};
#pragma clang loop unroll(disable)
  for (uint32_t other = 0; other < divide_up(block_size(), width); ++other) {
    if (other == warp)
      sums.through_thread += sums.total;
    sums.total += warp_totals[other];
  }
  // The next call overwrites the totals.
  barrier();
  return sums;
}

} // namespace gridtest::kernels
