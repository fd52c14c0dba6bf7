// Clocks. All of them read the device's steady counter, whose zero is not the calendar's.
#include "startup/target.h"

#include <time.h>

namespace {
constexpr uint64_t k_nanoseconds = 1'000'000'000;
} // namespace

#ifdef __AMDGPU__
extern "C" {
/// Ticks a second. The loader stores the device's own figure over the usual one.
GRIDTEST_EXPORT uint64_t __llvm_libc_clock_freq = 100'000'000;
}
#endif

int clock_gettime(clockid_t /*clock*/, timespec *now) {
#ifdef __AMDGPU__
  const uint64_t ticks = __builtin_readsteadycounter();
  const uint64_t rate = __llvm_libc_clock_freq;
#else
  const uint64_t ticks = __nvvm_read_ptx_sreg_globaltimer();
  const uint64_t rate = k_nanoseconds;
#endif
  now->tv_sec = static_cast<time_t>(ticks / rate);
  now->tv_nsec = static_cast<long>(ticks % rate * k_nanoseconds / rate);
  return 0;
}

int timespec_get(timespec *now, int base) {
  return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, now) == 0 ? base : 0;
}

clock_t clock() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * CLOCKS_PER_SEC +
         now.tv_nsec / static_cast<long>(k_nanoseconds / CLOCKS_PER_SEC);
}

time_t time(time_t *result) {
  timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  if (result)
    *result = now.tv_sec;
  return now.tv_sec;
}

double difftime(time_t later, time_t earlier) { return static_cast<double>(later - earlier); }
