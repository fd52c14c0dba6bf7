// The everyday words of CUDA and HIP, the same for both vendors. It comes before each CUDA or HIP
// source that is compiled without the vendor's headers.
#pragma once

#ifndef __HIP__
#define __CUDACC__
#endif

#include <gridtest/vocabulary/qualifiers.h>

#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#ifdef __HIP__
#define __launch_bounds__(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#define __grid_constant__
#else
#define __grid_constant__ __attribute__((grid_constant))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#endif

#include <gridtest/host_library.h>

// The vendors' headers bring these too, and device code relies on it.
#include <assert.h>
#include <libc/stdio.h>
#include <libc/stdlib.h>
#include <libc/string.h>
#include <math.h>

#include <gridtest/device_new.h>
#include <gridtest/vocabulary/arithmetic.h>
#include <gridtest/vocabulary/atomics.h>
#include <gridtest/vocabulary/caches.h>
#include <gridtest/vocabulary/extremes.h>
#include <gridtest/vocabulary/tanh.h>
#include <gridtest/vocabulary/threads.h>
#include <gridtest/vocabulary/vectors.h>
#include <gridtest/vocabulary/warps.h>
