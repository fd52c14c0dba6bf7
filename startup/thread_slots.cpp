// Per-thread state. It has a file of its own so that only the images which use it ask the loader
// for slots.
#include "startup/target.h"

#include <errno.h>
#include <gridtest/device.h>
#include <gridtest/protocol/runtime.h>

using gridtest::protocol::ThreadSlot;

extern "C" {
GRIDTEST_EXPORT ThreadSlot *__gridtest_thread_slots;
extern gridtest::protocol::LaunchEnd *__gridtest_launch_end;
}

extern "C" void *__gridtest_peek_thread_slot() {
  static ThreadSlot shared;
  return __gridtest_thread_slots ? __gridtest_thread_slots + gridtest::startup::thread_in_grid()
                                 : &shared;
}

void *__gridtest_thread_slot() {
  auto *slot = static_cast<ThreadSlot *>(__gridtest_peek_thread_slot());
  // The word is in host memory, so a thread writes it only once.
  if ((slot->test_flags & gridtest::protocol::k_slot_is_used) == 0) {
    slot->test_flags |= gridtest::protocol::k_slot_is_used;
    __gridtest_launch_end->used_slots = 1;
  }
  return slot;
}

int *__errno_location() {
  return &static_cast<ThreadSlot *>(__gridtest_thread_slot())->error_number;
}
