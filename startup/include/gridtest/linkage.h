// Lets one header serve C, C++, and clang's CUDA and HIP modes, in which a function is the host's
// unless it is marked.
#pragma once

#if defined(__CUDA__) || defined(__HIP__)
#define GRIDTEST_DEVICE __attribute__((device))
#define GRIDTEST_BEGIN_HOST_DEVICE _Pragma("clang force_cuda_host_device begin")
#define GRIDTEST_END_HOST_DEVICE _Pragma("clang force_cuda_host_device end")
#else
#define GRIDTEST_DEVICE
#define GRIDTEST_BEGIN_HOST_DEVICE
#define GRIDTEST_END_HOST_DEVICE
#endif

#ifdef __cplusplus
#define GRIDTEST_BEGIN_C GRIDTEST_BEGIN_HOST_DEVICE extern "C" {
#define GRIDTEST_END_C                                                                             \
  }                                                                                                \
  GRIDTEST_END_HOST_DEVICE
#else
#define GRIDTEST_BEGIN_C
#define GRIDTEST_END_C
#endif

// For the C functions whose device side the CUDA toolkit's headers bring, when those are in use.
#ifdef GRIDTEST_CUDA_TOOLKIT
#define GRIDTEST_BEGIN_TOOLKIT_C extern "C" {
#define GRIDTEST_END_TOOLKIT_C }
#else
#define GRIDTEST_BEGIN_TOOLKIT_C GRIDTEST_BEGIN_C
#define GRIDTEST_END_TOOLKIT_C GRIDTEST_END_C
#endif

// The same for mathematics, which ROCm brings too.
#if defined(GRIDTEST_CUDA_TOOLKIT) || defined(GRIDTEST_ROCM)
#define GRIDTEST_BEGIN_MATH_C extern "C" {
#define GRIDTEST_END_MATH_C }
#else
#define GRIDTEST_BEGIN_MATH_C GRIDTEST_BEGIN_C
#define GRIDTEST_END_MATH_C GRIDTEST_END_C
#endif
