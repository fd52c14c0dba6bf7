// Runs jobs of any kind: in parallel, sharded and retried, with one summary and one report.
#pragma once

#include "loader/supervisor/worker_process.h"
#include "runner/run/settings.h"

#include <functional>

namespace gridtest::runner {

/// Which of a job's tests to run.
struct Selection {
  Shard shard;                    ///< A job that is a single test runs it in shard 0.
  std::vector<std::string> tests; ///< If not empty, exactly these, whatever the shard.
};

/// One file on one architecture. Both functions run in child processes, not always the same one.
struct Job {
  std::string file;
  std::string architecture;
  /// Optional. All jobs are prepared before any runs, so that a GPU is not held during a build.
  /// Returns why it failed, or an empty text.
  std::function<std::string()> prepare;
  /// The verdicts' file and architecture are filled in afterwards.
  std::function<std::vector<Verdict>(const Selection &, loader::WorkerProcess &)> run;
};

/// `make_jobs` is not called for --merge. `request` is whatever else shards must agree on. Returns
/// the exit status.
llvm::Expected<int> run_jobs(const Settings &settings, llvm::StringRef request,
                             llvm::function_ref<llvm::Expected<std::vector<Job>>()> make_jobs);

} // namespace gridtest::runner
