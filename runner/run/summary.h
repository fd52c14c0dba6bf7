// What a run of many jobs prints.
#pragma once

#include "runner/run/report.h"

namespace gridtest::runner {

/// A line for each job that ends and, on a terminal, one beneath them that is kept up to date.
class Progress {
public:
  Progress();
  ~Progress();

  void begin(const char *activity, size_t jobs);
  /// It has no tests if the job has nothing to tell.
  void job_ended(const SuiteResult &job);

private:
  void show(llvm::StringRef lines, bool with_status);

  bool terminal_;
  const char *activity_ = "";
  size_t jobs_ = 0, ended_ = 0, bad_ = 0;
};

/// The failures in full, then a table of tests by architecture.
std::string summary_text(const Report &report);

} // namespace gridtest::runner
