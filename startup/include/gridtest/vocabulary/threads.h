// A thread's place in the grid, barriers and fences, as CUDA and HIP spell them.
#pragma once

#include <gpuintrin.h>
#include <gridtest/device.h>
#include <gridtest/vocabulary/vectors.h>

#define GRIDTEST_COORDINATES(name, read)                                                           \
  struct __gridtest_##name {                                                                       \
    __declspec(property(get = get_x)) unsigned x;                                                  \
    __declspec(property(get = get_y)) unsigned y;                                                  \
    __declspec(property(get = get_z)) unsigned z;                                                  \
    __device__ static unsigned get_x() { return read##_x(); }                                      \
    __device__ static unsigned get_y() { return read##_y(); }                                      \
    __device__ static unsigned get_z() { return read##_z(); }                                      \
    __device__ operator uint3() const { return {get_x(), get_y(), get_z()}; }                      \
    __device__ operator dim3() const { return {get_x(), get_y(), get_z()}; }                       \
  };                                                                                               \
  __device__ constexpr __gridtest_##name name{};

GRIDTEST_COORDINATES(threadIdx, __gpu_thread_id)
GRIDTEST_COORDINATES(blockIdx, __gpu_block_id)
GRIDTEST_COORDINATES(blockDim, __gpu_num_threads)
GRIDTEST_COORDINATES(gridDim, __gpu_num_blocks)

#undef GRIDTEST_COORDINATES

#ifdef __HIP__

struct __gridtest_warp_size {
  __device__ operator int() const { return static_cast<int>(__gpu_num_lanes()); }
};
__device__ constexpr __gridtest_warp_size warpSize{};

__device__ inline void __syncthreads() { __gridtest_barrier(); }

__device__ inline int __syncthreads_count(int predicate) {
  __shared__ int count;
  __syncthreads();
  if (threadIdx.x + threadIdx.y + threadIdx.z == 0)
    count = 0;
  __syncthreads();
  if (predicate != 0)
    __scoped_atomic_fetch_add(&count, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  __syncthreads();
  return count;
}

__device__ inline void __threadfence_block() {
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
}
__device__ inline void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
__device__ inline void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }

#else

// __syncthreads is one of the compiler's builtins.
__device__ constexpr int warpSize = 32;
__device__ inline int __syncthreads_count(int predicate) { return __nvvm_bar0_popc(predicate); }

__device__ inline void __threadfence_block() { __nvvm_membar_cta(); }
__device__ inline void __threadfence() { __nvvm_membar_gl(); }
__device__ inline void __threadfence_system() { __nvvm_membar_sys(); }

#endif

__device__ inline int __syncthreads_or(int predicate) {
  return __syncthreads_count(predicate) != 0;
}
__device__ inline int __syncthreads_and(int predicate) {
  return __syncthreads_count(!predicate) == 0;
}

__device__ inline long long clock64() {
  return static_cast<long long>(__builtin_readcyclecounter());
}
[[noreturn]] __device__ inline void __trap() { __builtin_trap(); }

// Headers hold host code that launches kernels. It must parse, and is never emitted.
using cudaStream_t = struct __gridtest_stream *;
using hipStream_t = cudaStream_t;
extern "C" int cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = nullptr);
extern "C" int __cudaPushCallConfiguration(dim3, dim3, size_t = 0, cudaStream_t = nullptr);
extern "C" int __hipPushCallConfiguration(dim3, dim3, size_t = 0, hipStream_t = nullptr);

#ifndef __HIP__
// What clang makes of `<<<>>>` in device code. The test library defines them.
extern "C" __device__ void *cudaGetParameterBuffer(size_t alignment, size_t size);
extern "C" __device__ int cudaLaunchDevice(void *kernel, void *arguments, dim3 blocks, dim3 threads,
                                           unsigned shared_bytes, cudaStream_t stream);
#endif
