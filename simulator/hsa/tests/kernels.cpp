// Kernels for the tests of the simulated HSA runtime. Each takes a pointer to words.
#include <gpuintrin.h>
#include <stdint.h>

namespace {

[[clang::loader_uninitialized]] __gpu_local uint32_t shared[64];

[[gnu::noinline]] uint32_t depth_of(uint32_t levels) {
  volatile uint32_t frame[16];
  frame[levels % 16] = 1;
  return levels == 0 ? 0 : depth_of(levels - 1) + frame[levels % 16];
}

} // namespace

extern "C" {

[[gnu::visibility("protected")]] uint32_t counter = 7;
[[gnu::used]] uint32_t hidden = 1;
[[gnu::visibility("protected")]] extern const uint32_t k_constants[2] = {1, 2};

__gpu_kernel void count(uint32_t *words) {
  __atomic_fetch_add(words, 1, __ATOMIC_RELAXED);
  words[1] = counter + hidden;
}

/// What the hidden arguments say, and what the packet says.
__gpu_kernel void sizes(uint32_t *words) {
  words[0] = __gpu_num_blocks(0);
  words[1] = __builtin_amdgcn_grid_size_x();
}

__gpu_kernel void trap(uint32_t * /*words*/) { __builtin_trap(); }

__gpu_kernel void illegal(uint32_t * /*words*/) { asm volatile(".long 0xffffffff"); }

__gpu_kernel void unsupported(uint32_t * /*words*/) { asm volatile("s_setvskip s0, s0"); }

/// Sets word 1, and waits for word 0.
__gpu_kernel void handshake(uint32_t *words) {
  __atomic_store_n(&words[1], 1, __ATOMIC_RELEASE);
  while (__atomic_load_n(&words[0], __ATOMIC_ACQUIRE) == 0)
    __builtin_amdgcn_s_sleep(1);
}

__gpu_kernel void set_bit(uint32_t *words) { __atomic_fetch_or(words, 4, __ATOMIC_RELAXED); }

[[clang::amdgpu_flat_work_group_size(1, 64)]] __gpu_kernel void narrow(uint32_t *words) {
  volatile uint32_t local[8];
  local[words[0] % 8] = shared[words[0]];
  shared[__gpu_thread_id(0)] = local[words[1] % 8];
}

__gpu_kernel void recurse(uint32_t *words) { words[1] = depth_of(words[0]); }

__gpu_kernel void hungry(uint32_t * /*words*/) { asm volatile("v_mov_b32 v100, 0" ::: "v100"); }

/// As ROCm's device library adds to a signal, given the words of its `amd_signal_t`.
__gpu_kernel void call_host(uint64_t *words) {
  __atomic_fetch_add(&words[1], 1, __ATOMIC_RELEASE);
  __atomic_store_n(reinterpret_cast<uint64_t *>(words[2]), 1, __ATOMIC_RELEASE);
  __builtin_amdgcn_s_sendmsg(1, 0);
}

[[clang::amdgpu_flat_work_group_size(1, 128)]] __gpu_kernel void race(uint32_t *words) {
  words[0] = __gpu_thread_id(0);
}

/// Only the machine code shows that the load belongs to an atomic update.
__gpu_kernel void add_in_a_loop(uint32_t *words) {
  uint32_t seen = *words;
  while (!__atomic_compare_exchange_n(words, &seen, seen + 2, true, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED)) {
  }
}

/// Named as the HIP runtime names its own.
[[clang::amdgpu_flat_work_group_size(1, 128)]] __gpu_kernel void
__amd_rocclr_race(uint32_t *words) {
  words[0] = __gpu_thread_id(0) / 256 + 9;
  words[1] = __gpu_thread_id(0);
}

} // extern "C"

int main() { return 0; }
