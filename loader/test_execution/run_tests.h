// Runs the tests of an image that uses the test library.
#pragma once

#include "loader/supervisor/session.h"
#include "loader/test_execution/test_flags.h"

namespace gridtest::loader {

/// "NAME=value " for each variable that a launcher says it has set for the test.
std::string variables_to_repeat();

/// Whether the image has tests, or a `main` that would run them.
bool is_test_image(const Image &image);

/// For the file that the flags name, if they name one.
std::optional<FileReporter> file_reporter(const TestFlags &flags, const Image &image);

/// Runs the tests for a caller that has a reporter of its own, and prints nothing. The error says
/// why the run could not go on.
llvm::Expected<int> run_tests(const Image &image, const Options &options, const TestFlags &flags,
                              Session &session, Reporter &reporter, const Show &show);

} // namespace gridtest::loader
