#include "loader/test_execution/look_ahead.h"

namespace gridtest::loader {
namespace {

/// What is submitted after a test that fails is thrown away, so the reach starts short and grows.
constexpr size_t k_shortest_reach = 4;
constexpr size_t k_longest_reach = 512;

} // namespace

void LookAhead::plan(const RunResult &run) {
  order_.clear();
  current_ = submitted_end_ = streak_start_ = 0;
  bool had_steps = false;
  for (const SuiteResult &suite : run.suites) {
    bool is_first = true;
    for (const TestResult &test : suite.tests) {
      if (!test.runs)
        continue;
      bool follows_freely = true;
      if (std::exchange(is_first, false)) {
        const Record *record = catalog_.cases[test.id].record;
        const bool has_steps = !record || !record->suite_kernel.empty();
        follows_freely = !std::exchange(had_steps, has_steps) && !has_steps;
      }
      order_.push_back({&suite, &test, follows_freely});
    }
  }
}

void LookAhead::reach(const TestResult &test) {
  while (order_[current_].test != &test)
    ++current_;
  if (!program_.has_submitted())
    submitted_end_ = streak_start_ = current_;
  const size_t reach = std::min(k_shortest_reach + 2 * (current_ - streak_start_), k_longest_reach);
  // Many at once cost no more system calls than one.
  if (submitted_end_ - current_ > reach / 2)
    return;
  for (; submitted_end_ < std::min(current_ + reach, order_.size()); ++submitted_end_) {
    const Planned &next = order_[submitted_end_];
    const Case &how = catalog_.cases[next.test->id];
    if ((submitted_end_ != current_ && !next.follows_freely) || !how.failures.empty() ||
        !program_.submit_test(how, *next.suite, *next.test))
      return;
  }
}

} // namespace gridtest::loader
