// Runs jobs of any kind: in parallel, sharded and retried, with one summary and one report.
#pragma once

#include "runner/run/job.h"
#include "runner/run/settings.h"

namespace gridtest::runner {

struct RunRequest {
  std::string identity;     ///< Whatever else shards must agree on, besides the settings.
  bool is_filtered = false; ///< Whether only some of a file's tests were asked for.
  /// Not called for --merge.
  std::function<llvm::Expected<std::vector<Job>>(const WorkFolder &)> make_jobs;
  std::string benchmark_output; ///< The one file for all the jobs' measurements, if any.
};

/// Returns the exit status.
llvm::Expected<int> run_jobs(const Settings &settings, const RunRequest &request);

} // namespace gridtest::runner
