// A header as a CUDA library would write it, which knows nothing of the test or of AMD.
#pragma once

#include <cuda_runtime.h>

template <class T> __device__ __forceinline__ T warp_sum(T value) {
  for (int offset = warpSize / 2; offset > 0; offset /= 2)
    value += __shfl_down_sync(0xffffffff, value, offset);
  return __shfl_sync(0xffffffff, value, 0);
}

__device__ inline int block_sum(int value) {
  static __shared__ int total;
  if (threadIdx.x == 0)
    total = 0;
  __syncthreads();
  value = warp_sum(value);
  if (threadIdx.x % warpSize == 0)
    atomicAdd(&total, value);
  __syncthreads();
  return total;
}

__device__ inline float reverse_in_block(float value) {
  extern __shared__ float row[];
  row[threadIdx.x] = value;
  __syncthreads();
  return row[blockDim.x - 1 - threadIdx.x];
}

__host__ inline int side() { return 1; }
__device__ inline int side() { return 2; }

template <int Factor> __global__ void __launch_bounds__(128) scale(float *values) { values[threadIdx.x] *= Factor; }
inline void launch_scale(float *values) { scale<2><<<1, 128>>>(values); }
