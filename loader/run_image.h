// Runs one image from start to end, as a test image or as a plain program.
#pragma once

#include "loader/supervisor/session.h"

namespace gridtest::loader {

inline const char *loader_name(Vendor vendor) {
  return vendor == Vendor::Amd ? "amdhsa-loader" : "nvptx-loader";
}

/// Prints all that there is to say and returns the exit status.
int run_image(const Image &image, const Options &options, WorkerProcess &worker);

/// The same for an image without tests, on a session that has just been started.
int run_program(const Image &image, const Options &options, Session &session);

} // namespace gridtest::loader
