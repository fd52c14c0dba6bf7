// Clang's <gpuintrin.h> chooses instructions by a macro that the prelude takes from C and C++
// files.
#pragma once

#if defined(__NVPTX__) && !defined(__CUDA_ARCH__)
#define __CUDA_ARCH__ 700 // The oldest that Gridtest builds for.
#include_next <gpuintrin.h>
#undef __CUDA_ARCH__
#else
#include_next <gpuintrin.h>
#endif
