// What a loader does with an image that uses the test library.
#pragma once

#include "loader/reporters/reporter.h"
#include "loader/supervisor/session.h"

#include <functional>

namespace gridtest::loader {

/// Whether the image has tests, or a `main` that would run them.
bool is_test_image(const Image &image);

/// Lists or runs the tests, as `options.arguments` say, and returns the exit status. `session` has
/// not been started, and a listing starts it only for value-parameterised tests.
int run_tests(const Image &image, const Options &options, Session &session);

/// For a caller that makes the reports itself: the same, with events going to `reporter`, the
/// program's output to `output`, and nothing printed. The error is why the status is 125.
struct TestObservers {
  Reporter &reporter;
  std::function<llvm::Error(OutputStream, llvm::StringRef)> output;
};
llvm::Expected<int> run_tests(const Image &image, const Options &options, Session &session,
                              const TestObservers &observers);

/// For a program without tests: makes one launch and prints the checks that fail in it, on stdout.
/// `program` hears the rest. `failed` is set if there were any.
Outcome launch_with_checks(const Image &image, Session &session, const Grid &grid,
                           Listener &program, llvm::function_ref<Outcome(Listener &)> launch,
                           bool &failed);

} // namespace gridtest::loader
