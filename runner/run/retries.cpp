#include "runner/run/retries.h"

#include "loader/support/signals.h"

namespace gridtest::runner {
namespace {

/// With --gtest_repeat a test has several results, of which the worst stands.
JobResult answered(JobResult result) {
  llvm::StringSet<> heard;
  for (const TestResult &test : result.tests)
    heard.insert(test.name);
  for (const std::string &name : result.share)
    if (heard.insert(name).second)
      result.tests.push_back(make_result(name, Status::NotRun, "The run ended before it."));
  keep_worst(result.tests);
  return result;
}

void combine(TestResult &earlier, const TestResult &again) {
  if (earlier.status() == Status::Failed && again.status() == Status::Passed) {
    for (loader::Entry &entry : earlier.entries)
      entry.status = Status::Flaky;
  } else if (earlier.status() == Status::NotRun ||
             (again.failed() && again.status() > earlier.status())) {
    earlier = again;
  }
}

void add_measurements(JobResult &result, const JobResult &again) {
  if (!again.measured)
    return;
  if (!result.measured)
    result.measured = again.measured;
  std::vector<loader::Measurement> &all = result.measured->measurements;
  for (const loader::Measurement &one : again.measured->measurements)
    if (std::ranges::count(all, one.name, &loader::Measurement::name) == 0)
      all.push_back(one);
}

} // namespace

JobResult run_with_retries(Attempt attempt, const Selection &selection, unsigned retries) {
  JobResult result = answered(attempt(selection));
  std::map<std::string, TestResult> tests;
  llvm::StringMap<unsigned> attempts;
  // Returns whether any failure was put to the test.
  const auto take = [&](std::vector<TestResult> heard, bool was_whole) {
    bool went_on = false;
    for (TestResult &test : heard) {
      const bool has_run = test.status() != Status::NotRun;
      went_on |= has_run;
      attempts[test.name] += has_run && !is_stand_in(test.name) ? 1 : 0;
      if (const auto [earlier, is_new] = tests.try_emplace(test.name, test); !is_new)
        combine(earlier->second, test);
    }
    // A failure outside the tests has no passing result, and so stays.
    for (const auto &[name, test] : tests)
      if (is_stand_in(name) && (was_whole || attempts[name] == 0))
        ++attempts[name];
    return went_on || was_whole;
  };

  for (bool went_on = take(std::move(result.tests), true);
       went_on && !loader::interrupting_signal();) {
    llvm::StringSet<> again, left_out;
    bool needs_whole = false, is_lost = false;
    for (const auto &[name, test] : tests) {
      if (test.status() == Status::Failed && attempts[name] <= retries) {
        again.insert(name);
        needs_whole |= is_stand_in(name);
      } else if (test.status() == Status::NotRun) {
        left_out.insert(name);
      } else {
        is_lost |= test.failed();
      }
    }
    if (again.empty())
      break;
    // What --gtest_fail_fast left out must run after all, if the failure proves flaky.
    if (!is_lost)
      again.insert_range(left_out.keys());
    JobResult next = answered(attempt(needs_whole ? selection : Selection{.names = again}));
    add_measurements(result, next);
    went_on = take(std::move(next.tests), needs_whole);
  }
  result.tests.clear();
  for (auto &[name, test] : tests)
    result.tests.push_back(std::move(test));
  return result;
}

} // namespace gridtest::runner
