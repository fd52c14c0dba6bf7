// The library's view of the calling thread.
#pragma once

#include <gpuintrin.h>
#include <gridtest/device.h>
#include <gridtest/protocol/runtime.h>
#include <gridtest/test/interface.h>

/// A global or a kernel that the loader looks up.
#define GRIDTEST_VISIBLE [[gnu::visibility("protected")]]

extern "C" {
/// As `__gridtest_thread_slot`, for a caller that leaves the slot as it was or sends a message.
void *__gridtest_peek_thread_slot();
/// As `__gridtest_fail`, but even a launch of one thread sends only the check's first failure.
uint32_t __gridtest_fail_once(uint64_t place, const char *file, const char *source);
/// Returns when the launch has ended, with the size of the reason if it was refused.
size_t __gridtest_ask_for_launch(const void *request, size_t size, char *refusal, size_t capacity);
}

namespace gridtest::test_framework {

using namespace protocol;
using namespace testing::internal;

inline ThreadSlot &thread_slot() {
  return *static_cast<ThreadSlot *>(__gridtest_peek_thread_slot());
}

inline Trace *innermost_trace(const ThreadSlot &slot) {
  return slot.test_flags & k_has_trace ? reinterpret_cast<Trace *>(slot.test_data) : nullptr;
}

/// Sets the tally aside while an inner launch counts its own checks.
class TallyLoan {
public:
  TallyLoan();
  TallyLoan(const TallyLoan &) = delete;

  /// Sends the launch's tally if it sent reports, and returns the `ThreadFlag`s of its threads.
  uint32_t end();

private:
  uint64_t unreported_, single_reports_, late_reports_;
  Token last_token_;
};

inline bool is_only_thread() {
  return (__gpu_num_threads_x() | __gpu_num_threads_y() | __gpu_num_threads_z() |
          __gpu_num_blocks_x() | __gpu_num_blocks_y() | __gpu_num_blocks_z()) == 1;
}

} // namespace gridtest::test_framework
