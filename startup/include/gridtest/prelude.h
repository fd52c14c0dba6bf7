// The config files put this before every source file.
#pragma once

// In CUDA and HIP modes int64_t is the host's, a `long`. In the others clang makes it a `long
// long`, and a function that takes one could not be called from the other kind of file.
#undef __INT64_TYPE__
#undef __INT64_MAX__
#undef __INT64_C
#undef __INT64_C_SUFFIX__
#undef __INT64_FMTd__
#undef __INT64_FMTi__
#undef __UINT64_TYPE__
#undef __UINT64_MAX__
#undef __UINT64_C
#undef __UINT64_C_SUFFIX__
#undef __UINT64_FMTX__
#undef __UINT64_FMTo__
#undef __UINT64_FMTu__
#undef __UINT64_FMTx__
#define __INT64_TYPE__ long int
#define __INT64_MAX__ 9223372036854775807L
#define __INT64_C(c) c##L
#define __INT64_C_SUFFIX__ L
#define __INT64_FMTd__ "ld"
#define __INT64_FMTi__ "li"
#define __UINT64_TYPE__ long unsigned int
#define __UINT64_MAX__ 18446744073709551615UL
#define __UINT64_C(c) c##UL
#define __UINT64_C_SUFFIX__ UL
#define __UINT64_FMTX__ "lX"
#define __UINT64_FMTo__ "lo"
#define __UINT64_FMTu__ "lu"
#define __UINT64_FMTx__ "lx"

// Libraries that can do without exceptions are told to, unless -fexceptions is given.
#ifndef __EXCEPTIONS
#undef __cpp_exceptions
#endif

// Clang defines this in C and C++ too, where code that tests it would expect CUDA's words.
#if !defined(__CUDA__) && !defined(GRIDTEST_KEEP_CUDA_ARCH)
#undef __CUDA_ARCH__
#endif
// With it, Eigen would want the toolkit's headers.
#if defined(GRIDTEST_KEEP_CUDA_ARCH) && !defined(EIGEN_NO_CUDA)
#define EIGEN_NO_CUDA
#endif

// C passes structs otherwise than C++ does, and bitcode does not say which it came from. The plugin
// removes this.
#if !defined(__cplusplus) && !defined(__ASSEMBLER__) && defined(__NVPTX__)
__attribute__((used)) static const char __gridtest_source_is_c = 1;
#endif
