// The constants by which ROCm's device libraries know the processor and the compiler's flags. ROCm
// has a file for each value, but none for a processor newer than itself. The plugin puts them
// into the code.
#pragma once

#ifndef __AMDGCN_WAVEFRONT_SIZE
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
#endif
#define __AMDGCN_WAVEFRONT_SIZE__ __AMDGCN_WAVEFRONT_SIZE

namespace gridtest::rocm {

/// 9402 for gfx942, 9010 for gfx90a and 10300 for gfx10-3-generic.
constexpr int isa_version(const char *name) {
  const auto digit = [](char character) {
    return character <= '9' ? character - '0' : character - 'a' + 10;
  };
  name += sizeof "gfx" - 1;
  int major = digit(*name++);
  if (major == 1)
    major = 10 + digit(*name++);
  if (*name == '-' || *name == '_')
    return 1000 * major + (name[1] == 'g' ? 0 : 100 * digit(name[1]));
  return 1000 * major + 100 * digit(name[0]) + digit(name[1]);
}

#ifdef __FAST_MATH__
constexpr bool k_is_fast_math = true;
#else
constexpr bool k_is_fast_math = false;
#endif

} // namespace gridtest::rocm

#define GRIDTEST_CONTROL extern "C" inline constexpr __attribute__((constant, used))
GRIDTEST_CONTROL int __oclc_ISA_version = gridtest::rocm::isa_version(__amdgcn_processor__);
GRIDTEST_CONTROL bool __oclc_correctly_rounded_sqrt32 = true;
GRIDTEST_CONTROL bool __oclc_daz_opt = false;
GRIDTEST_CONTROL bool __oclc_finite_only_opt = __FINITE_MATH_ONLY__;
GRIDTEST_CONTROL bool __oclc_unsafe_math_opt = gridtest::rocm::k_is_fast_math;
GRIDTEST_CONTROL bool __oclc_wavefrontsize64 = __AMDGCN_WAVEFRONT_SIZE == 64;
GRIDTEST_CONTROL unsigned __oclc_wavefrontsize_log2 = __AMDGCN_WAVEFRONT_SIZE == 64 ? 6 : 5;
#undef GRIDTEST_CONTROL
