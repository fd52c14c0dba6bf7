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

// The toolkit's host code expects the GNU C and C++ libraries. None of it is emitted.
#define _ALLOW_UNSUPPORTED_LIBCPP
extern "C" int __isinf(double), __isnan(double), __signbit(double);

#include <__clang_cuda_runtime_wrapper.h>
