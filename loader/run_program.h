// Runs an image without tests from start to end.
#pragma once

#include "loader/reporters/console.h"
#include "loader/supervisor/session.h"

namespace gridtest::loader {

inline const char *loader_name(Vendor vendor) {
  return vendor == Vendor::Amd ? "amdhsa-loader" : "nvptx-loader";
}

/// `session` has just been started. All that there is to say goes to `show`, but for why the
/// program could not be run. Returns the exit status, and counts the findings that were suppressed.
llvm::Expected<int> run_program(const Image &image, const Options &options, Session &session,
                                const Show &show, uint64_t *suppressed = nullptr);

} // namespace gridtest::loader
