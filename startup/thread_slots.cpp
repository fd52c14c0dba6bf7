// Per-thread state. It has a file of its own so that only the images which use it ask the loader
// for slots.
#include "startup/target.h"

#include <errno.h>
#include <gridtest/device.h>
#include <gridtest/protocol/runtime.h>

using gridtest::protocol::ThreadSlot;

extern "C" {
GRIDTEST_EXPORT ThreadSlot *__gridtest_thread_slots;
}

void *__gridtest_thread_slot() {
  static ThreadSlot shared;
  return __gridtest_thread_slots ? __gridtest_thread_slots + gridtest::startup::thread_in_grid()
                                 : &shared;
}

int *__errno_location() {
  return &static_cast<ThreadSlot *>(__gridtest_thread_slot())->error_number;
}
