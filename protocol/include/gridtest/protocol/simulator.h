// The one way in which a simulated driver differs from a vendor's: an optional table of functions.
//
// A loader looks up `gridtest_simulator` in the library that it opened. A vendor's library has no
// such symbol. Every function may be called from any thread, also while a kernel runs and after
// the device has faulted. The simulator knows nothing of tests or RPC.
#pragma once

#include <stdint.h>

namespace gridtest::protocol {

inline constexpr uint32_t k_simulator_version = 5;
inline constexpr char k_simulator_entry[] = "gridtest_simulator";

/// What --check and --suppress know.
inline constexpr const char *k_check_names[] = {"race", "fence", "volatile", "uninit",
                                                "leak", "sync",  "bounds"};

enum class FindingKind : uint32_t {
  Unsupported, ///< The simulator lacks an instruction or a feature. Says nothing of the program.
  Trap,        ///< Where a trap was executed. The driver reports the trap itself.
  Fault,       ///< A bad access, stack overflow or deadlock. The driver reports an error too.
  Checker,     ///< What a `--check` found. The kernel ran on and the driver reports success.
  Position,    ///< Where running threads are; the answer to `sample_positions`.
  Suppressed,  ///< Stands for a `Checker` finding that a suppression has matched.
};

/// The strings are valid during the callback only, and never null.
struct Finding {
  FindingKind kind;
  uint32_t line;    ///< 0 if unknown.
  const char *file; ///< Empty if unknown.
  const char *text; ///< Worded for the user. May have several lines; no final newline.
};

/// Totals since the library was opened.
struct Counters {
  uint64_t warp_instructions;
  uint64_t thread_instructions;
  uint64_t bytes_loaded;
  uint64_t bytes_stored;
  // The rest grow only while "traffic" is on. A request is one warp's execution of one access.
  uint64_t shared_requests;
  uint64_t bank_conflicts; ///< The extra passes that those requests take.
  uint64_t global_requests;
  uint64_t global_sectors;
};

struct Simulator {
  uint32_t version;

  /// Sets an option, before the driver is initialised. Returns null, or why it is refused.
  ///   "processor"      what the devices are, such as "sm_80" or "gfx1100"
  ///   "try-processor"  is refused as that would be, and sets nothing
  ///   "check"          the value of --check
  ///   "suppress"       lines of "check:pattern", and no others
  ///   "counts"         how the paths start of files in which to count a host program's lines
  ///   "traffic"        "on" or ""; may also be set between launches
  ///   "schedule-seed"  a decimal number; may also be set between launches, or to "" for none
  const char *(*configure)(const char *key, const char *value);

  /// Ends the current scope and starts another. Checks that span launches, such as the one for
  /// leaks, report on a scope when it ends, unless it was begun with `checked` false.
  void (*mark_scope)(bool checked);

  /// Adds `Position` findings for the kernel that is running, if there is one.
  void (*sample_positions)();

  /// Hands over the findings made since the last call, oldest first.
  void (*take_findings)(void (*receive)(void *context, const Finding *finding), void *context);

  /// Of all launches, and of those that ran while another waited for the host.
  void (*read_counters)(Counters *all, Counters *overlapped);

  /// From now on each finding goes to `receive`, on the thread that makes it, and none is kept.
  /// That thread may hold the driver's locks, so `receive` must not call the driver.
  void (*forward_findings)(void (*receive)(const Finding *finding));

  /// Copies from device memory, also after a fault and while a kernel runs. False if it is not
  /// there.
  bool (*read_memory)(void *to, uint64_t address, uint64_t size);
};

/// The type of `gridtest_simulator`. It returns null for a version that it does not serve.
using SimulatorEntry = const Simulator *(*)(uint32_t version);

/// A host program opens the driver itself, and knows nothing of the table. So if this variable
/// names a library, a simulator loads it as it is loaded itself, and calls its `gridtest_attach`
/// with the simulator's own path.
inline constexpr char k_agent_variable[] = "GRIDTEST_SIM_AGENT";
inline constexpr char k_agent_entry[] = "gridtest_attach";
using AgentEntry = void (*)(const char *simulator);

/// The device heap calls these no-op functions, and a simulator intercepts the calls:
///   void __gridtest_note_heap(void *base, size_t size);   once, before the first block
///   void __gridtest_note_allocated(void *block, size_t size);
///   void __gridtest_note_freed(void *block);
/// Blocks are aligned to 8 bytes at least. Inside the noted range a thread may touch only live
/// blocks, so the heap keeps its own books elsewhere.
inline constexpr char k_note_heap[] = "__gridtest_note_heap";
inline constexpr char k_note_allocated[] = "__gridtest_note_allocated";
inline constexpr char k_note_freed[] = "__gridtest_note_freed";

} // namespace gridtest::protocol
