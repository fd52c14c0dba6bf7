// Lets clang 22 compile the headers of HIP 5.2 and rocPRIM 5.3, which Debian 12 has, against the
// device libraries of ROCm 6. Pass it with -include. A whole ROCm installation needs none of this.
#pragma once

#if defined(__GFX9__) || !defined(__HIP_DEVICE_COMPILE__)
#define __AMDGCN_WAVEFRONT_SIZE 64
#else
#define __AMDGCN_WAVEFRONT_SIZE 32
#define ROCPRIM_DISABLE_DPP
#define ROCPRIM_DETAIL_USE_DPP false
#endif

#define __llvm_amdgcn_rcp_f16 __builtin_amdgcn_rcph
#define __llvm_amdgcn_rcp_2f16(pair) __half2(hrcp(__low2half(pair)), hrcp(__high2half(pair)))

#include <hip/hip_runtime.h>

// Every fence and barrier calls this. The strongest order serves for all.
extern "C" __device__ inline __attribute__((always_inline)) void
__atomic_work_item_fence(unsigned /*flags*/, __memory_order /*order*/, __memory_scope scope) {
  if (scope == __memory_scope_work_group)
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
  else if (scope == __memory_scope_device)
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
  else
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
}
