// Follows one process of a host GoogleTest program, and gives its tests their results.
#pragma once

#include "loader/host_programs/simulation.h"
#include "loader/reporters/results.h"

namespace gridtest::runner {

struct Following {
  loader::HostCommand command;
  std::optional<loader::Simulation> simulation;
  std::string report;     ///< Where the program writes its XML, if it gets so far.
  double start_limit_s{}; ///< Until its tests begin. 0 is no limit.
  double test_limit_s{};  ///< For each test, and for each set-up and tear-down.
  bool fail_fast = false;
};

/// Whether a test that is to run has had no result yet.
inline bool is_awaited(const loader::TestResult &test) { return test.runs && test.started_ms == 0; }

/// At least one test that is awaited gets a result, unless the run is interrupted, or stops at a
/// failure. The others stay awaited only if a new process could run them.
llvm::Error follow_tests(const Following &how, loader::RunResult &run);

} // namespace gridtest::runner
