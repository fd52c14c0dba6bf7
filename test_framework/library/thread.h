// The library's view of the calling thread.
#pragma once

#include <gpuintrin.h>
#include <gridtest/device.h>
#include <gridtest/protocol/runtime.h>
#include <gridtest/test/interface.h>

/// A global or a kernel that the loader looks up.
#define GRIDTEST_VISIBLE [[gnu::visibility("protected")]]

namespace gridtest::test_framework {

using namespace protocol;
using namespace testing::internal;

inline ThreadSlot &thread_slot() { return *static_cast<ThreadSlot *>(__gridtest_thread_slot()); }

inline Trace *innermost_trace(const ThreadSlot &slot) {
  return slot.test_flags & k_has_trace ? reinterpret_cast<Trace *>(slot.test_data) : nullptr;
}

inline bool is_only_thread() {
  return (__gpu_num_threads_x() | __gpu_num_threads_y() | __gpu_num_threads_z() |
          __gpu_num_blocks_x() | __gpu_num_blocks_y() | __gpu_num_blocks_z()) == 1;
}

} // namespace gridtest::test_framework
