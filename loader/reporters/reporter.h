// The stream of events that every report is made from.
#pragma once

#include "loader/reporters/results.h"

#include "llvm/ADT/StringRef.h"

namespace gridtest::loader {

struct ImageMeasurements;

/// What the results do not say about a run. With `--gtest_repeat` each iteration is a run.
struct RunNotes {
  std::optional<int64_t> iteration; ///< From 0, if there are several.
  std::string filter = "*";
  uint32_t shard = 0;
  uint32_t shards = 1;
  bool runs_disabled = false;
};

class Reporter {
public:
  virtual ~Reporter() = default;

  /// Once, before all else, even if no test can then run.
  virtual void tests_selected(const RunResult & /*run*/) {}
  virtual void run_started(const RunResult & /*run*/, const RunNotes & /*notes*/) {}
  virtual void environments_starting(bool /*set_up*/) {}
  virtual void suite_started(const SuiteResult & /*suite*/) {}
  virtual void test_started(const SuiteResult & /*suite*/, const TestResult & /*test*/) {}
  virtual void test_disabled(const SuiteResult & /*suite*/, const TestResult & /*test*/) {}
  virtual void entry_added(const Entry & /*entry*/) {}
  virtual void test_ended(const SuiteResult & /*suite*/, const TestResult & /*test*/) {}
  virtual void suite_ended(const SuiteResult & /*suite*/) {}
  virtual void run_ended(const RunResult & /*run*/) {}
  /// Once, after all else, if benchmarks were to be measured.
  virtual void benchmarks_measured(const ImageMeasurements & /*measured*/) {}

  /// Why the report could not be written; empty while all is well.
  const std::string &error() const { return error_; }

protected:
  std::string error_;
};

} // namespace gridtest::loader
