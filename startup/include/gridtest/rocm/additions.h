// What ROCm's headers lack: the rest of Gridtest's vocabulary, so that a source means the same with
// them as without, and what ROCm 5 expected of its own compiler.
#pragma once

#include <gridtest/device.h>
#include <gridtest/vocabulary/atomics.h>
#include <gridtest/vocabulary/caches.h>
#include <gridtest/vocabulary/extremes.h>
#include <gridtest/vocabulary/tanh.h>
#include <gridtest/vocabulary/warps.h>

#ifndef __grid_constant__
#define __grid_constant__
#endif

using cudaStream_t = hipStream_t;

template <class = void> [[noreturn]] __device__ void __trap() { __builtin_trap(); }

#if HIP_VERSION_MAJOR == 5 && HIP_VERSION_MINOR < 5

#define __llvm_amdgcn_rcp_f16 __builtin_amdgcn_rcph
#define __llvm_amdgcn_rcp_2f16(pair) __half2(hrcp(__low2half(pair)), hrcp(__high2half(pair)))

// Its headers call this for every fence. Later ones use the builtin.
#define GRIDTEST_FENCE(scope)                                                                      \
  order == __ATOMIC_ACQUIRE   ? __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, scope)                    \
  : order == __ATOMIC_RELEASE ? __builtin_amdgcn_fence(__ATOMIC_RELEASE, scope)                    \
                              : __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, scope)
extern "C" __device__ inline
    __attribute__((always_inline)) void __atomic_work_item_fence(unsigned, __memory_order order,
                                                                 __memory_scope scope) {
  if (scope == __memory_scope_all_svm_devices)
    GRIDTEST_FENCE("");
  else if (scope == __memory_scope_device)
    GRIDTEST_FENCE("agent");
  else if (scope == __memory_scope_work_group)
    GRIDTEST_FENCE("workgroup");
  else
    GRIDTEST_FENCE("wavefront");
}
#undef GRIDTEST_FENCE

#endif
