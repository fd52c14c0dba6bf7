// The nouns that the supervisor, the worker and the back ends share.
#pragma once

#include "gridtest/protocol/simulator.h"
#include "loader/support/bytes.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gridtest::loader {

using Extent = std::array<uint32_t, 3>;

struct Grid {
  Extent blocks{1, 1, 1};
  Extent threads{1, 1, 1}; ///< Of one block.

  /// Both saturate instead of overflowing.
  uint64_t threads_per_block() const;
  uint64_t thread_count() const;
};

/// The value that one of the image's globals must have.
struct Setting {
  std::string global;
  std::string bytes;
};
using Settings = std::vector<Setting>;

/// All that the worker needs to run one kernel, so that it need ask the supervisor nothing.
struct Launch {
  std::string kernel;
  Grid grid;
  std::vector<std::string> arguments; ///< The bytes of each.
  uint32_t shared_bytes = 0;          ///< Dynamic shared memory.
  uint64_t stack_bytes = 0;           ///< 0 means `--stack-size`.
  Settings settings;                  ///< Only those that have changed cost a driver call.
  /// A device block that is zeroed before the launch, and whose bytes come back in
  /// `Outcome::result` if it completes.
  uint64_t result_address = 0, result_size = 0;
  bool may_launch = false; ///< Whether `gridtest::launch` is allowed in it.

  // For a simulator.
  bool opens_scope = false, closes_scope = false; ///< Of the checkers.
  std::optional<uint64_t> schedule_seed;

  // For the supervisor alone.
  double timeout_s = 0; ///< 0 means no limit.
  std::string label;    ///< Names the launch in the note that it is slow.
};

/// A launch that device code has asked for.
struct InnerLaunch {
  std::string kernel; ///< As the user knows it.
  Grid grid;
  std::string file;
  uint32_t line = 0;

  /// "the kernel saxpy(int, float*), launched at a.cu:12"
  std::string description() const;
};

/// How a launch ended.
enum class Ending : uint8_t {
  Completed,
  Refused, ///< The device cannot run this grid, shared memory or stack. Nothing was launched.
  Exited,  ///< The program called `exit`.
  Aborted,
  Trapped,
  Faulted, ///< A bad access, a deadlock, or a broken host call.
  /// The driver has reported a fault that any of `status` launches may have caused: this one and
  /// those submitted after it. Nothing that they did has been passed on.
  Doubtful,
  Unfinished,  ///< The kernel ended, but no thread got to the end of its work.
  Unsupported, ///< The simulator lacks an instruction, which says nothing of the program.
  TimedOut,
  WorkerLost,  ///< The worker crashed, or was killed from outside.
  Interrupted, ///< The supervisor got SIGINT or SIGTERM.
  Broken,      ///< The loader could not do its job, which says nothing of the program.
};

/// After any other ending the worker is gone, and the image's memory with it.
inline bool leaves_worker_sound(Ending ending) {
  return ending == Ending::Completed || ending == Ending::Refused || ending == Ending::Unfinished;
}

struct Outcome {
  Ending ending = Ending::Completed;
  int status = 0;     ///< Of `exit`, or of `main`; or the number of the interrupting signal.
  std::string detail; ///< Unless completed, what happened, as a phrase: "timed out after 2 s".
  double seconds = 0; ///< Host time from the launch to its end.
  std::string result;
  std::string file; ///< With `line`, where undefined behaviour was met, if that is known.
  uint32_t line = 0;
  std::string inside; ///< Describes the inner launch that was running, if one was.
  uint64_t stage = 0; ///< The image's stage word when the launch ended, unless the worker was lost.
};

/// What a simulator saw.
struct Finding {
  protocol::FindingKind kind = protocol::FindingKind::Fault;
  uint32_t line = 0;
  std::string file;
  std::string text;

  /// For a terminal: "file:line: text", and a newline.
  std::string shown() const;
};

/// What a simulator has counted since it was opened.
struct Totals {
  protocol::Counters all{};
  protocol::Counters inner{}; ///< Of inner launches alone.
};

struct DeviceInfo {
  std::string name;      ///< The driver's name for it.
  std::string processor; ///< "sm_90", "gfx942"
  std::string features;  ///< ":sramecc+:xnack-"
  std::string id;        ///< The same for every process on the machine.
  std::string driver;    ///< "CUDA 13.0"
  std::string library;   ///< The driver's file.
  uint32_t index = 0;    ///< The N of `--device gpu:N`.
  bool simulated = false;

  /// For reports: "NVIDIA H100 (sm_90, CUDA 13.0)" or "simulated gfx942".
  std::string description() const;
};

enum class OutputStream : uint8_t { Out, Error };

} // namespace gridtest::loader
