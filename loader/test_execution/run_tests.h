// What a loader does with an image that uses the test library.
#pragma once

#include "loader/supervisor/session.h"
#include "loader/test_execution/test_flags.h"

namespace gridtest::loader {

/// "NAME=value " for each variable that a launcher says it has set for the test.
std::string variables_to_repeat();

/// Whether the image has tests, or a `main` that would run them.
bool is_test_image(const Image &image);

/// Lists or runs the tests on the console, and returns the exit status. `session` has not been
/// started, and a listing starts it only for value-parameterised tests.
llvm::Expected<int> list_or_run_tests(const Image &image, const Options &options,
                                      const TestFlags &flags, Session &session);

/// Runs them for a caller that has a reporter of its own, and prints nothing. The error says why
/// the run could not go on.
llvm::Expected<int> run_tests(const Image &image, const Options &options, const TestFlags &flags,
                              Session &session, Reporter &reporter, const Show &show);

/// For a program without tests: makes one launch. `on_failure` hears the checks that fail in it,
/// and `program` the rest.
Outcome launch_with_checks(const Image &image, Session &session, const Grid &grid,
                           Listener &program, llvm::function_ref<Outcome(Listener &)> launch,
                           llvm::function_ref<llvm::Error(const Entry &)> on_failure);

} // namespace gridtest::loader
