// Puts a host program on the simulator, and answers the simulators that its processes load.
#pragma once

#include "loader/host_programs/host_process.h"
#include "loader/host_programs/program_code.h"
#include "loader/launch.h"

namespace gridtest::loader {

struct Simulation {
  std::string processor; ///< For its vendor. If it is empty, each process's own code decides.
  std::string check;
  std::string suppressions;
  std::string counts_prefix; ///< For coverage, or empty.
  std::optional<uint64_t> schedule_seed;
  bool is_timed = false;  ///< Whether `sample_positions` may be called.
  bool is_checked = true; ///< Whether what a new process allocates from now on may be a leak.

  /// Fails if the program cannot be simulated. Otherwise changes the command so that it is.
  llvm::Error prepare(const ProgramCode &code, HostCommand &command);

  /// Answers any message but a test's event. A refusal is reported as an `Unsupported` finding.
  Texts answer(const Message &message, llvm::function_ref<void(const Finding &)> report) const;
};

/// Of a file of Gridtest's that the dynamic linker is to load. It would pass over a missing one.
llvm::Expected<std::string> library_to_inject(llvm::StringRef name);

inline constexpr char k_agent_library[] = "libgridtest-agent.so";

} // namespace gridtest::loader
