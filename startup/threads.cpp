// Where a thread is, and the block's barrier.
#include "startup/target.h"

#include <gridtest/device.h>

uint64_t __gridtest_thread_index() { return gridtest::startup::thread_in_grid(); }

void __gridtest_barrier() {
#ifdef __AMDGPU__
  // The instruction does not wait for memory, so it needs a fence on each side.
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
#else
  __nvvm_barrier_sync(0);
#endif
}
