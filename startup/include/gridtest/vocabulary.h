// The everyday words of CUDA and HIP, the same for both vendors. It comes before each CUDA or HIP
// source that is compiled without the vendor's headers.
#pragma once

#ifndef __HIP__
#define __CUDACC__
#endif

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#ifdef __HIP__
#define __launch_bounds__(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#else
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#endif

// The vendors' headers bring these too, and device code relies on it.
#include <assert.h>
#include <libc/stdio.h>
#include <libc/stdlib.h>
#include <libc/string.h>
#include <math.h>

#include <gridtest/device_new.h>
#include <gridtest/vocabulary/arithmetic.h>
#include <gridtest/vocabulary/atomics.h>
#include <gridtest/vocabulary/threads.h>
#include <gridtest/vocabulary/vectors.h>
#include <gridtest/vocabulary/warps.h>
