// The threads, lanes and atomics of the two targets, as the runtime uses them.
//
// Read-modify-write operations are all relaxed, with the fences written out, because clang drops
// their ordering on NVPTX.
#pragma once

#include <gpuintrin.h>
#include <stdint.h>

/// A symbol that a loader or a simulator looks up by name.
#define GRIDTEST_EXPORT [[gnu::visibility("protected")]]

namespace gridtest::startup {

#ifdef __AMDGPU__
inline constexpr bool k_amdgpu = true;
#else
inline constexpr bool k_amdgpu = false;
#endif

inline uint32_t threads_in_block() {
  return __gpu_num_threads_x() * __gpu_num_threads_y() * __gpu_num_threads_z();
}

inline uint32_t thread_in_block() {
  return (__gpu_thread_id_z() * __gpu_num_threads_y() + __gpu_thread_id_y()) *
             __gpu_num_threads_x() +
         __gpu_thread_id_x();
}

inline uint64_t block_in_grid() {
  return (uint64_t{__gpu_block_id_z()} * __gpu_num_blocks_y() + __gpu_block_id_y()) *
             __gpu_num_blocks_x() +
         __gpu_block_id_x();
}

inline uint64_t thread_in_grid() {
  return block_in_grid() * threads_in_block() + thread_in_block();
}

inline uint32_t warp_in_grid() {
  const uint32_t lanes = __gpu_num_lanes();
  return static_cast<uint32_t>(block_in_grid()) * ((threads_in_block() + lanes - 1) / lanes) +
         thread_in_block() / lanes;
}

template <int Scope = __MEMORY_SCOPE_DEVICE, class T> T load_relaxed(const T &word) {
  return __scoped_atomic_load_n(&word, __ATOMIC_RELAXED, Scope);
}

template <int Scope = __MEMORY_SCOPE_DEVICE, class T> void store_relaxed(T &word, T value) {
  __scoped_atomic_store_n(&word, value, __ATOMIC_RELAXED, Scope);
}

template <int Scope = __MEMORY_SCOPE_DEVICE> void acquire_fence() {
  __scoped_atomic_thread_fence(__ATOMIC_ACQUIRE, Scope);
}

template <int Scope = __MEMORY_SCOPE_DEVICE> void release_fence() {
  __scoped_atomic_thread_fence(__ATOMIC_RELEASE, Scope);
}

/// Sets bits, and returns whether they were all clear.
inline bool try_set_bits(uint32_t &word, uint32_t bits) {
  return !(__scoped_atomic_fetch_or(&word, bits, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE) & bits);
}

/// Gives way inside a spin loop.
inline void pause() {
#ifdef __AMDGPU__
  __builtin_amdgcn_s_sleep(2);
#else
  asm volatile("nanosleep.u32 64;" ::: "memory");
#endif
}

/// On AMD, keeps the optimiser from moving what follows into the arms of an earlier branch, where
/// the lanes of one arm could wait for ever for those of the other.
inline void rejoin_lockstep() {
#ifdef __AMDGPU__
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
#endif
}

/// Lanes of one warp that act together. On NVIDIA the active mask is only whoever happens to be
/// converged, so it is read once and then named in every operation. It must be read in the
/// function that does the work: inside a shared helper, lanes from two callers could meet.
struct Lanes {
  uint64_t mask;

  [[gnu::always_inline]] static Lanes active() { return {__gpu_lane_mask()}; }

  bool leads() const { return __gpu_lane_id() == static_cast<uint32_t>(__builtin_ctzll(mask)); }
  uint64_t ballot(bool value) const { return __gpu_ballot(mask, value); }
  uint32_t from_leader(uint32_t value) const { return __gpu_read_first_lane_u32(mask, value); }

  /// Waits for the others, and orders their memory accesses with this lane's.
  void sync() const {
    if constexpr (k_amdgpu)
      rejoin_lockstep();
    else
      __gpu_sync_lane(mask);
  }
};

} // namespace gridtest::startup
