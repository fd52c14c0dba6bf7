// What the two simulated drivers share: memory, settings, injected faults and the extension table.
//
// The environment is read once, on first use. docs/simulator.md describes the variables.
#pragma once

#include "gridtest/protocol/simulator.h"
#include "simulator/core/memory.h"

#include <string>
#include <string_view>

namespace gridtest::simulator {

Memory &memory();

/// What GRIDTEST_SIM_PROCESSOR or else `configure("processor", ...)` set, or an empty string.
std::string configured_processor();

/// Adds a finding that belongs to no thread, such as why an image cannot be simulated or which
/// rule a driver call broke.
void report(protocol::FindingKind kind, std::string text);

enum class LaunchTiming : uint8_t {
  Prompt,   ///< It starts at once, and the call returns.
  Blocking, ///< The call that submits it returns when it has ended.
  Late,     ///< It does not start until the host waits for it or polls repeatedly.
  Serial,   ///< As `Prompt`, but never while another kernel runs, as under a profiler.
};

struct Environment {
  std::string error;     ///< Not empty if a variable is malformed: initialisation must then fail.
  std::string processor; ///< GRIDTEST_SIM_PROCESSOR
  /// GRIDTEST_SIM_HOST_PROGRAM: the caller is a user's program, and not one of our loaders.
  bool is_host_program = false;
  unsigned devices = 1;                              ///< GRIDTEST_SIM_DEVICES, from 0 to 64.
  LaunchTiming launch_timing = LaunchTiming::Prompt; ///< GRIDTEST_SIM_LAUNCH
  unsigned fuse_after = 200'000;                     ///< Instructions of one warp.
  unsigned fault_delay_ms = 0;                       ///< GRIDTEST_SIM_FAULT_DELAY
  unsigned cores = 1; ///< GRIDTEST_SIM_CORES; by default those that the process may use.
  /// GRIDTEST_SIM_CHECK_MEMORY, which is in MiB; by default half of the host's memory.
  uint64_t checker_bytes = 0;
};

const Environment &environment();

enum class CallKind : uint8_t { Ordinary, Teardown };

/// Every driver entry point that can fail calls this first, and fails if it returns true. It does
/// not return if the call is to hang. GRIDTEST_SIM_FAIL and GRIDTEST_SIM_HANG choose calls as
/// "N" (the Nth call of the process), "NAME" (every such call), "NAME:N" or "teardown".
/// Slow work that a call does on the side is entered as a call of its own.
/// GRIDTEST_SIM_TRACE names a file to which each call's name is appended.
bool enter_call(const char *name, CallKind kind = CallKind::Ordinary);

} // namespace gridtest::simulator
