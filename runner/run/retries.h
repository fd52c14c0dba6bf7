// Runs a job until each test of its share has a final result.
#pragma once

#include "runner/run/job.h"

namespace gridtest::runner {

/// Runs a job once.
using Attempt = llvm::function_ref<JobResult(const Selection &)>;

/// Each test that fails gets up to `retries` more attempts. The result has one for every test of
/// the share, in order of name.
JobResult run_with_retries(Attempt attempt, const Selection &selection, unsigned retries);

} // namespace gridtest::runner
