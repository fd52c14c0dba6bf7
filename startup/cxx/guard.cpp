// Initialises a local static once, whichever threads reach it.
//
// The plugin makes every thread try the guard, lets the winner run the initialiser, and then has
// them all wait. Code compiled without it calls `__cxa_guard_acquire`, in which a loser blocks:
// that is safe unless two lanes of an AMD wave reach the static together.
#include "startup/target.h"

using namespace gridtest::startup;

namespace {

/// Compiled code reads the first byte, and skips the rest when it is set.
struct Guard {
  uint8_t done;
  uint32_t taken;
};
static_assert(sizeof(Guard) == 8);

} // namespace

extern "C" int __gridtest_guard_try(Guard *guard) { return try_set_bits(guard->taken, 1); }

extern "C" void __gridtest_guard_wait(Guard *guard) {
  rejoin_lockstep();
  while (!load_relaxed(guard->done))
    pause();
  acquire_fence();
}

extern "C" int __cxa_guard_acquire(Guard *guard) {
  if (__gridtest_guard_try(guard))
    return 1;
  __gridtest_guard_wait(guard);
  return 0;
}

extern "C" void __cxa_guard_release(Guard *guard) {
  __scoped_atomic_store_n(&guard->done, 1, __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
}
