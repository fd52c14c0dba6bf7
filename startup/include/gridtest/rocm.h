// Comes before a HIP source that uses ROCm's headers, and fits them to the device runtime. It takes
// the place of clang's __clang_hip_runtime_wrapper.h, which would bring ROCm's own heap.
#pragma once

#define __CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__ 1
#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#endif

#include <gridtest/rocm/controls.h>
#include <gridtest/vocabulary/qualifiers.h>
#include <hip/hip_version.h>

#include <__clang_cuda_math_forward_declares.h>

// By these paths, and first, so that the functions which ROCm brings stay the host's here.
#include <libc/assert.h>
#include <libc/math.h>
#include <libc/stdio.h>
#include <libc/stdlib.h>
#include <libc/string.h>
#include <libc/time.h>

#include <gridtest/device_new.h>
#include <gridtest/host_library.h>

// ROCm's headers include these. They must be read before the names below change.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <thread>

typedef __SIZE_TYPE__ __hip_size_t;
#include <__clang_hip_libdevice_declares.h>
#include <__clang_hip_math.h>
#include <__clang_hip_stdlib.h>

#include <__clang_hip_cmath.h>

// ROCm specialises this, which libc++ no longer has.
_LIBCPP_BEGIN_NAMESPACE_STD
template <class> struct __numeric_type;
_LIBCPP_END_NAMESPACE_STD

// ROCm's forms with a mask refuse one of 32 bits. Ours follow, unless the source asks for these.
#if !defined(HIP_ENABLE_WARP_SYNC_BUILTINS) && !defined(HIP_DISABLE_WARP_SYNC_BUILTINS)
#define HIP_DISABLE_WARP_SYNC_BUILTINS 1
#endif

// The device runtime has these already. ROCm's would need the HIP runtime to serve them. The
// host code in its headers meets the new names too.
[[noreturn]] void __rocm_abort(), __rocm_assert_fail(const char *, const char *, int, const char *);
void *__rocm_memcpy(void *, const void *, size_t), *__rocm_memset(void *, int, size_t);
#define abort __rocm_abort
#define __assert_fail __rocm_assert_fail
#define __assertfail __rocm_assertfail
#define clock __rocm_clock
#define memcpy __rocm_memcpy
#define memset __rocm_memset
#define printf __rocm_printf
// With `weak` they would be emitted, used or not.
#define weak internal_linkage
#include <hip/hip_runtime.h>
#undef weak
#undef printf
#undef memset
#undef memcpy
#undef clock
#undef __assertfail
#undef __assert_fail
#undef abort

#include <gridtest/rocm/additions.h>
