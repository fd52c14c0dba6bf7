// Running one image, in a child of the pool.
#pragma once

#include "loader/options.h"
#include "loader/test_execution/test_flags.h"
#include "runner/run/job.h"

namespace gridtest::runner {

/// Runs `options.image`. A plain program is one test, which no filter selects.
JobResult run_image_job(loader::Options options, loader::TestFlags flags,
                        const Selection &selection, loader::WorkerProcess &worker);

} // namespace gridtest::runner
