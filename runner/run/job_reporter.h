// Makes a job's result from the events of a run of tests.
#pragma once

#include "loader/reporters/reporter.h"
#include "runner/run/job.h"

namespace gridtest::runner {

class JobReporter final : public loader::Reporter {
public:
  /// Benchmarks' figures are their output, so with `keeps_output` that of a passing test is kept.
  JobReporter(JobResult &result, bool keeps_output)
      : result_(result), keeps_output_(keeps_output) {}

  std::string output; ///< Since the last test ended.

  void tests_selected(const loader::RunResult &run) override {
    llvm::StringSet<> planned; // Tests in two files of one image may have one name.
    for (const SuiteResult &suite : run.suites) {
      for (const TestResult &test : suite.tests) {
        const std::string &name = result_.known.emplace_back(suite.name + "." + test.name);
        if (test.planned && planned.insert(name).second)
          result_.planned.add(name);
        if (test.runs)
          result_.share.push_back(name);
      }
    }
  }

  void test_started(const SuiteResult &, const TestResult &) override { output.clear(); }

  void test_ended(const SuiteResult &suite, const TestResult &test) override {
    if (test.status() == Status::NotRun)
      return result_.tests.push_back(make_result(suite.name + "." + test.name, Status::NotRun,
                                                 "--gtest_fail_fast stopped the run before it."));
    add(suite.name + "." + test.name, test).command = test.command;
    output.clear();
  }

  void run_ended(const loader::RunResult &run) override {
    for (const SuiteResult &suite : run.suites)
      if (suite.failed())
        add(k_suite_stand_in + suite.name + ")", suite);
    if (run.failed())
      add(k_program_stand_in, run);
    // What was suppressed outside the tests has no row of its own.
    if (result_.tests.empty())
      return;
    for (const SuiteResult &suite : run.suites)
      result_.tests.front().suppressed += suite.failed() ? 0 : suite.suppressed;
    result_.tests.front().suppressed += run.failed() ? 0 : run.suppressed;
  }

  void benchmarks_measured(const loader::ImageMeasurements &measured) override {
    result_.measured = measured;
  }

private:
  TestResult &add(std::string name, const loader::Result &result) {
    TestResult &test = result_.tests.emplace_back();
    static_cast<loader::Result &>(test) = result;
    test.name = std::move(name);
    if (test.failed() || (keeps_output_ && test.status() == Status::Passed))
      test.output = output;
    return test;
  }

  JobResult &result_;
  bool keeps_output_;
};

} // namespace gridtest::runner
