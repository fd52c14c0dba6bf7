// Keeps the worker supplied with the tests that come next, so that it never waits between two.
#pragma once

#include "loader/test_execution/test_program.h"

namespace gridtest::loader {

class LookAhead {
public:
  LookAhead(TestProgram &program, const Catalog &catalog) : program_(program), catalog_(catalog) {}

  /// Before an iteration, whose suites and tests must then stay where they are.
  void plan(const RunResult &run);
  /// Just before a test runs.
  void reach(const TestResult &test);

private:
  struct Planned {
    const SuiteResult *suite;
    const TestResult *test;
    bool follows_freely; ///< No set-up or tear-down lies between it and the one before.
  };

  TestProgram &program_;
  const Catalog &catalog_;
  std::vector<Planned> order_;
  size_t current_ = 0;
  size_t submitted_end_ = 0;
  size_t streak_start_ = 0; ///< Where the worker last had nothing submitted.
};

} // namespace gridtest::loader
