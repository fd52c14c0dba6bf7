// Building and running one image, in a child of the pool.
#pragma once

#include "runner/run/jobs.h"

namespace gridtest::runner {

/// `arguments` are those of `gridtest cc`, without an output. Returns why it failed, or nothing.
std::string build_image(std::vector<std::string> arguments, const std::string &image);

/// Runs `options.image`. A plain program is the single test "(main)", which no filter selects.
std::vector<Verdict> run_image_job(loader::Options options, bool filtered,
                                   const Selection &selection, loader::WorkerProcess &worker);

} // namespace gridtest::runner
