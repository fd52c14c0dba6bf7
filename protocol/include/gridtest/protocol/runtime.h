// What a loader gives the device runtime, beyond LLVM libc's start-up ABI.
//
// Each global is optional: the loader fills those that the image has, before the first launch.
// Under another loader they keep their initial values, and the runtime must cope.
#pragma once

#include <stdint.h>

namespace gridtest::protocol {

/// A `uint32_t` in every image that our crt1 starts. A loader refuses a version above its own.
inline constexpr char k_runtime_version_symbol[] = "__gridtest_runtime_version";
inline constexpr uint32_t k_runtime_version = 1;

/// A `Heap`. The memory is aligned to 256 bytes and is not zeroed.
inline constexpr char k_heap_symbol[] = "__gridtest_heap";

/// Asks the heap to keep red zones and a quarantine, for a simulator to watch.
inline constexpr uint64_t k_heap_guarded = 1;

struct Heap {
  uint64_t base;
  uint64_t size;
  uint64_t flags;
};
static_assert(sizeof(Heap) == 24);

/// A pointer to one `ThreadSlot` for each thread of the launch, zeroed. Slots are ordered by
/// block, then by thread within the block, x fastest. They stand in for `thread_local`, which
/// neither target has.
inline constexpr char k_thread_slots_symbol[] = "__gridtest_thread_slots";

/// An image with slots cannot be launched on more threads than this.
inline constexpr uint64_t k_max_threads_with_slots = uint64_t{1} << 28;

struct ThreadSlot {
  int32_t error_number; ///< `errno`
  uint32_t test_flags;  ///< The test library's.
  uint64_t test_data;   ///< The test library's.
};
static_assert(sizeof(ThreadSlot) == 16);

} // namespace gridtest::protocol
