// Tells the program's allocations from the HIP runtime's own, which HSA's calls do not show.
//
// The library is preloaded, so the program reaches these functions before the runtime's. Each notes
// what is being asked for, and passes the call on as it is.
#include "simulator/hsa/runtime.h"

#include <dlfcn.h>
#include <utility>

namespace gridtest::simulator::hsa {
namespace {

thread_local std::optional<HipAllocation> pending_allocation;

/// A runtime that the program has opened for itself does not come next in the search.
void *hips_function(const char *name) {
  if (void *function = dlsym(RTLD_NEXT, name))
    return function;
  for (const char *soname : {"libamdhip64.so.7", "libamdhip64.so.6"})
    if (void *library = dlopen(soname, RTLD_LAZY | RTLD_NOLOAD))
      return dlsym(library, name);
  crash(std::string(name) + " is called, and no HIP runtime is loaded");
}

template <typename... Arguments>
int pass_on(void *function, HipAllocation allocation, Arguments... arguments) {
  // The runtime allocates for itself when it starts, which is in its first call.
  [[maybe_unused]] static const int k_started =
      reinterpret_cast<int (*)(unsigned)>(hips_function("hipInit"))(0);
  pending_allocation = allocation;
  const int status = reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  pending_allocation.reset();
  return status;
}

} // namespace

std::optional<HipAllocation> take_hip_allocation(size_t size) {
  const bool is_it = pending_allocation && size >= pending_allocation->size;
  return is_it ? std::exchange(pending_allocation, std::nullopt) : std::nullopt;
}

#define GRIDTEST_WATCH(name, parameters, bytes, is_managed, ...) \
  extern "C" [[gnu::visibility("default")]] int name parameters { \
    static void *const k_function = hips_function(#name); \
    return pass_on(k_function, {bytes, is_managed}, __VA_ARGS__); \
  }

// NOLINTBEGIN(readability-identifier-naming)
GRIDTEST_WATCH(hipMalloc, (void **p, size_t n), n, false, p, n)
GRIDTEST_WATCH(hipExtMallocWithFlags, (void **p, size_t n, unsigned f), n, false, p, n, f)
GRIDTEST_WATCH(hipMallocPitch, (void **p, size_t *q, size_t w, size_t h), w * h, false, p, q, w, h)
GRIDTEST_WATCH(hipMallocManaged, (void **p, size_t n, unsigned f), n, true, p, n, f)
GRIDTEST_WATCH(hipHostMalloc, (void **p, size_t n, unsigned f), n, false, p, n, f)
GRIDTEST_WATCH(hipHostAlloc, (void **p, size_t n, unsigned f), n, false, p, n, f)
GRIDTEST_WATCH(hipMallocHost, (void **p, size_t n), n, false, p, n)
GRIDTEST_WATCH(hipHostRegister, (void *p, size_t n, unsigned f), n, false, p, n, f)
// NOLINTEND(readability-identifier-naming)
#undef GRIDTEST_WATCH

} // namespace gridtest::simulator::hsa
