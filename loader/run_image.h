// Runs one image from start to end, as a test image or as a plain program.
#pragma once

#include "loader/supervisor/session.h"

namespace gridtest::loader {

/// Prints all that there is to say and returns the exit status.
int run_image(const Image &image, const Options &options, WorkerProcess &worker);

} // namespace gridtest::loader
