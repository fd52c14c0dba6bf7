// What a loader does with an image that uses the test library.
#pragma once

#include "loader/test_execution/run_tests.h"

namespace gridtest::loader {

/// Lists or runs the tests on the console, and returns the exit status. `session` has not been
/// started, and a listing does not start it.
llvm::Expected<int> list_or_run_tests(const Image &image, const Options &options,
                                      const TestFlags &flags, Session &session);

} // namespace gridtest::loader
