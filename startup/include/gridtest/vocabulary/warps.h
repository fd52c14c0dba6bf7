// Votes and shuffles, in CUDA's forms with a mask and HIP's without.
//
// An AMD wave may have 64 lanes. There a mask of 32 bits stands for both halves, so that CUDA's
// usual 0xffffffff still means every lane. All are templates, so that ROCm's own come first.
#pragma once

#include <gpuintrin.h>

namespace gridtest::vocabulary {

#ifdef __HIP__
using Mask = unsigned long long;
#else
using Mask = unsigned;
#endif

struct Lanes {
  Mask mask;

  template <class T> constexpr Lanes(T given) : mask(static_cast<Mask>(given)) {
    if (sizeof(T) <= 4)
      mask = static_cast<Mask>(static_cast<unsigned>(given) * 0x100000001ULL);
  }
};

/// Reads the value of a lane of the warp, a word at a time.
template <class T> __device__ T read_lane([[maybe_unused]] Lanes lanes, T value, int lane) {
  int words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof value);
  for (int &word : words) {
#ifdef __HIP__
    word = __builtin_amdgcn_ds_bpermute(lane * 4, word);
#else
    word = __nvvm_shfl_sync_idx_i32(lanes.mask, word, lane, 31);
#endif
  }
  __builtin_memcpy(&value, words, sizeof value);
  return value;
}

__device__ inline int own_lane() { return static_cast<int>(__gpu_lane_id()); }

} // namespace gridtest::vocabulary

template <class = void> __device__ gridtest::vocabulary::Mask __activemask() {
  return __gpu_lane_mask();
}

template <class = void>
__device__ void __syncwarp([[maybe_unused]] gridtest::vocabulary::Lanes lanes = ~0U) {
#ifdef __HIP__
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
#else
  __gpu_sync_lane(lanes.mask);
#endif
}

template <class = void>
__device__ gridtest::vocabulary::Mask __ballot_sync(gridtest::vocabulary::Lanes lanes,
                                                    int predicate) {
  return __gpu_ballot(lanes.mask, predicate != 0);
}
template <class = void>
__device__ int __any_sync(gridtest::vocabulary::Lanes lanes, int predicate) {
  return __ballot_sync(lanes, predicate) != 0;
}
template <class = void>
__device__ int __all_sync(gridtest::vocabulary::Lanes lanes, int predicate) {
  return __ballot_sync(lanes, !predicate) == 0;
}

// A shuffle stays within the lane's own group of `width` lanes. A lane whose source is beyond the
// group keeps its value.
template <class T>
__device__ T __shfl_sync(gridtest::vocabulary::Lanes lanes, T value, int source,
                         int width = warpSize) {
  const int lane = gridtest::vocabulary::own_lane();
  return read_lane(lanes, value, (lane & -width) | (source & (width - 1)));
}
template <class T>
__device__ T __shfl_up_sync(gridtest::vocabulary::Lanes lanes, T value, unsigned delta,
                            int width = warpSize) {
  const int lane = gridtest::vocabulary::own_lane();
  const int source = lane - static_cast<int>(delta);
  return read_lane(lanes, value, source < (lane & -width) ? lane : source);
}
template <class T>
__device__ T __shfl_down_sync(gridtest::vocabulary::Lanes lanes, T value, unsigned delta,
                              int width = warpSize) {
  const int lane = gridtest::vocabulary::own_lane();
  const int source = lane + static_cast<int>(delta);
  return read_lane(lanes, value, source > (lane | (width - 1)) ? lane : source);
}
template <class T>
__device__ T __shfl_xor_sync(gridtest::vocabulary::Lanes lanes, T value, int flipped,
                             int width = warpSize) {
  const int lane = gridtest::vocabulary::own_lane();
  const int source = lane ^ flipped;
  return read_lane(lanes, value, source > (lane | (width - 1)) ? lane : source);
}

// Without a mask, every lane that has not ended takes part on NVIDIA, and the active ones on AMD.
template <class = void> __device__ gridtest::vocabulary::Mask __ballot(int predicate) {
  return __ballot_sync(~0U, predicate);
}
template <class = void> __device__ int __any(int predicate) { return __any_sync(~0U, predicate); }
template <class = void> __device__ int __all(int predicate) { return __all_sync(~0U, predicate); }

template <class T> __device__ T __shfl(T value, int source, int width = warpSize) {
  return __shfl_sync(~0U, value, source, width);
}
template <class T> __device__ T __shfl_up(T value, unsigned delta, int width = warpSize) {
  return __shfl_up_sync(~0U, value, delta, width);
}
template <class T> __device__ T __shfl_down(T value, unsigned delta, int width = warpSize) {
  return __shfl_down_sync(~0U, value, delta, width);
}
template <class T> __device__ T __shfl_xor(T value, int flipped, int width = warpSize) {
  return __shfl_xor_sync(~0U, value, flipped, width);
}
