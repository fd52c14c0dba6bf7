// Comes before a CUDA source that uses the toolkit's headers, and fits them to the device runtime.
#pragma once

#include <__clang_cuda_math_forward_declares.h>

// By these paths, and first, so that the functions which the toolkit brings stay the host's here.
#include <libc/assert.h>
#include <libc/math.h>
#include <libc/stdio.h>
#include <libc/stdlib.h>
#include <libc/string.h>
#include <libc/time.h>

#include <gridtest/device_new.h>
#include <gridtest/host_library.h>

// The toolkit's host code expects the GNU C and C++ libraries. None of it is emitted.
#define _ALLOW_UNSUPPORTED_LIBCPP
extern "C" int __isinf(double), __isnan(double), __signbit(double);

#include <__clang_cuda_runtime_wrapper.h>

// Libraries choose their fast paths by these. __NVCC__ stays undefined: it stands for nvcc's own
// pragmas and builtins. The headers do not tell the build's number.
#ifndef __CUDACC_VER_MAJOR__
#define __CUDACC_VER_MAJOR__ (CUDA_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDA_VERSION % 1000 / 10)
#endif
#ifndef __CUDACC_VER_BUILD__
#define __CUDACC_VER_BUILD__ 0
#endif
#ifndef __CUDA_ARCH_LIST__
#define __CUDA_ARCH_LIST__ __CUDA_ARCH__
#endif

// Clang ignores the attribute in CUDA, which would leave the variable on the host.
#undef __managed__
#define __managed__ __device__

// What nvcc has and clang's headers lack.
#include <gridtest/vocabulary/caches.h>
#include <gridtest/vocabulary/extremes.h>
#include <gridtest/vocabulary/tanh.h>
