// Chooses and orders the tests of a run, as GoogleTest does.
#pragma once

#include "loader/reporters/results.h"
#include "loader/test_execution/test_flags.h"

namespace gridtest::loader {

bool is_death_suite(llvm::StringRef name);
bool matches_filter(llvm::StringRef filter, llvm::StringRef name);
/// A filter for the test of this full name.
std::string pattern_for(std::string name);
/// By the name of a suite, or of a test.
bool is_disabled(llvm::StringRef name);

/// Marks the tests that are reported and those that run. Returns how many run in all shards.
size_t select_tests(RunResult &run, const TestFlags &flags);

/// Gives GoogleTest's order for the seed. Death suites stay first.
void shuffle_tests(RunResult &run, uint32_t seed);

} // namespace gridtest::loader
