// GoogleTest's console output and listing, which IDEs and CMake parse.
#pragma once

#include "loader/launch.h"
#include "loader/reporters/reporter.h"

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

#include <functional>

namespace gridtest::loader {

/// Writes to stdout or stderr, at once.
llvm::Error show_on_console(OutputStream stream, llvm::StringRef text);

/// Where a program's output goes.
using Show = std::function<llvm::Error(OutputStream, llvm::StringRef)>;

/// "file:line: Failure", and the entry's text on the lines below.
std::string entry_text(const Entry &entry);

struct ConsoleStyle {
  bool color = false;
  bool brief = false;
  bool print_time = true;
};

/// Writes to stdout, at once.
class ConsoleReporter : public Reporter {
public:
  explicit ConsoleReporter(ConsoleStyle style = {}) : style_(style) {}

  void run_started(const RunResult &run, const RunNotes &notes) override;
  void environments_starting(bool set_up) override;
  void suite_started(const SuiteResult &suite) override;
  void test_started(const SuiteResult &suite, const TestResult &test) override;
  void test_disabled(const SuiteResult &suite, const TestResult &test) override;
  void entry_added(const Entry &entry) override;
  void test_ended(const SuiteResult &suite, const TestResult &test) override;
  void suite_ended(const SuiteResult &suite) override;
  void run_ended(const RunResult &run) override;

private:
  enum class Color : char { Red = '1', Green = '2', Yellow = '3' };

  std::string painted(Color color, const llvm::Twine &text) const;
  std::string elapsed(const Result &result, llvm::StringRef suffix = "") const;
  std::string failure_summary(const RunResult &run) const;
  void print(const llvm::Twine &text);

  ConsoleStyle style_;
  bool runs_disabled_ = false;
};

/// What `--gtest_list_tests` prints, for the tests that are `reported`.
std::string listing_text(const RunResult &run);

} // namespace gridtest::loader
