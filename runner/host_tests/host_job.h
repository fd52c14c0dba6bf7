// The tests of a GoogleTest program for the host, as jobs of a run.
#pragma once

#include "runner/run/job.h"
#include "runner/run/settings.h"

namespace gridtest::runner {

/// One for each architecture of `--arch` that is its vendor's, or else one. What is wrong with a
/// bad program becomes its job's result. The jobs refer to all three of the settings.
llvm::Error add_host_jobs(const std::string &file, const Settings &settings, const Words &arguments,
                          const loader::TestFlags &flags, std::vector<Job> &jobs);

} // namespace gridtest::runner
