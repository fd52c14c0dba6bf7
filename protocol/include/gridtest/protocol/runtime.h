// What a loader gives the device runtime, beyond LLVM libc's start-up ABI.
//
// Each global is optional: the loader fills those that the image has, before the first launch.
// Under another loader they keep their initial values, and the runtime must cope.
#pragma once

#include <stdint.h>

namespace gridtest::protocol {

/// A `uint32_t` in every image that our crt1 starts. A loader refuses a version above its own.
inline constexpr char k_runtime_version_symbol[] = "__gridtest_runtime_version";
/// Version 2 has the launch's id and `LaunchEnd::used_slots`.
inline constexpr uint32_t k_runtime_version = 2;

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
  uint32_t test_flags;  ///< The test library's, but for `k_slot_is_used`.
  uint64_t test_data;   ///< The test library's.
};
inline constexpr uint32_t k_slot_is_used = 1U << 31;
static_assert(sizeof(ThreadSlot) == 16);

enum class UndefinedKind : uint16_t { None, Unreachable, Assumption, Null, KernelCall, Sanitizer };

/// Where a thread met undefined behaviour. It is written as one word, just before the trap.
struct alignas(8) UndefinedSite {
  UndefinedKind kind = UndefinedKind::None;
  uint16_t file = 0; ///< From 1, among those of `k_undefined_files_symbol`; 0 if unknown.
  uint32_t line = 0;
};

/// A byte with the version, then names of source files, each with a NUL. It is read from the file.
inline constexpr char k_undefined_files_symbol[] = "__gridtest_undefined_files";
inline constexpr char k_undefined_files_version = 1;

/// A pointer to a `LaunchEnd` in host memory, zeroed before each launch. Device memory would be
/// unreadable after a trap. In an image that has it, a launch counts only if a thread finished.
inline constexpr char k_launch_end_symbol[] = "__gridtest_launch_end";

struct LaunchEnd {
  UndefinedSite undefined;
  uint64_t first_thread_finished; ///< The launch's id, if so.
  /// Set by a thread that leaves something in its slot. Without that, and without a message to the
  /// loader, the slots are still zero for the next launch.
  uint64_t used_slots;
};
static_assert(sizeof(LaunchEnd) == 24);

/// Starts the names of the kernels that say when they have finished, beside crt1's three. One that
/// has no parameter in the source gets a `uint32_t`, the launch's id.
inline constexpr char k_own_kernel_prefix[] = "__gridtest_";
/// The id of a launch whose kernel does not take one. The others are higher.
inline constexpr uint32_t k_no_launch_id = 1;

/// A `uint32_t` to which every other thread writes the launch's id when it finishes, since host
/// memory is too far away for all to write.
inline constexpr char k_another_finished_symbol[] = "__gridtest_another_finished";

// Between crt1 and the compiler plugin.

/// `void (uint32_t id)`, with which a thread says that it has finished.
inline constexpr char k_finish_function[] = "__gridtest_finish";

/// An `int` and two pointers, for constructors that take them.
inline constexpr char k_main_arguments_symbol[] = "__gridtest_main_arguments";

} // namespace gridtest::protocol
