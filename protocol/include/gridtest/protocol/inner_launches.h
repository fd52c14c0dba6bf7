// How a kernel has the loader launch another: the two sides of `gridtest::launch`.
//
// The only thread of an *outer* launch makes an `Opcode::Launch` call. The loader runs the *inner*
// launch on a second stream or queue, and answers when that has ended.
#pragma once

#include <stdint.h>

namespace gridtest::protocol {

/// Names the kernels that can be launched so; it is read from the file. A byte with the version,
/// then for each kernel a `SlotUse` and its name with a NUL.
inline constexpr char k_launchable_names_symbol[] = "__gridtest_launchable_names";
inline constexpr char k_launchable_version = 1;

/// Whether a kernel can reach its thread's slot, as a check or `errno` does.
enum class SlotUse : char { Never = '-', Possible = 's' };

/// No memory can be allocated while a kernel runs, so this many slots are set aside beforehand.
inline constexpr uint64_t k_max_inner_threads_with_slots = uint64_t{1} << 24;

/// A kernel that takes a `uint64_t`, and zeroes that many slots on any grid.
inline constexpr char k_clear_slots_kernel[] = "_gridtest_clear_slots";

inline constexpr uint32_t k_max_argument_bytes = 4096;
inline constexpr uint32_t k_max_launch_file_bytes = 1024;

/// Opens the call's stream. The file's name follows, and then each argument: a `uint16_t` with its
/// size, and its bytes. The answer is a stream that says why the launch is refused, or is empty.
struct InnerLaunchHead {
  uint32_t kernel; ///< Its index among the names.
  uint32_t line;
  int64_t blocks[3];
  int64_t threads[3];
  int64_t shared_bytes;
  uint32_t file_size;
  uint32_t argument_count;
};
static_assert(sizeof(InnerLaunchHead) == 72);

// Between the test library and the compiler plugin.

/// An array of `Launchable`, in the order of the names, which ends with a null address.
inline constexpr char k_launchable_symbol[] = "__gridtest_launchable";

struct Launchable {
  const void *address; ///< What device code gets when it takes the kernel's address.
  /// The number of parameters, and for each: its size, its alignment, the number of pointers in
  /// it, and their offsets.
  const uint16_t *parameters;
};

/// `void (const char *file, int line)`, called first wherever device code has `<<<>>>`.
inline constexpr char k_launch_site_function[] = "__gridtest_launch_site";
/// `void ()`, called first in a barrier of the whole grid. It does not return.
inline constexpr char k_grid_barrier_function[] = "__gridtest_refuse_grid_barrier";

} // namespace gridtest::protocol
