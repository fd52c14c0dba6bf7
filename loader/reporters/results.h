// The results of a run, from which every report is written. In a loader's, a suite is GoogleTest's.
// In those of many images, it is one file on one architecture.
//
// Any text in them may hold any bytes: making it safe is each reporter's job.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gridtest::loader {

/// From the best to the worst.
enum class Status : uint8_t {
  Skipped, ///< By itself or by its set-up.
  Passed,
  Flaky,  ///< It failed, and then passed when it was tried again.
  NotRun, ///< The run stopped before it.
  Failed,
  Error, ///< It could not be built or run, which says nothing of the code.
};

inline bool is_green(Status status) { return status <= Status::Flaky; }

/// One reason why something did not pass.
struct Entry {
  Status status = Status::Failed;
  std::string file; ///< Empty if unknown.
  uint32_t line = 0;
  std::string text;

  /// GoogleTest's reports also use the word for a test that --gtest_fail_fast has left out.
  bool is_skip() const { return status == Status::Skipped || status == Status::NotRun; }

  /// "file:line", as far as it is known.
  std::string location() const {
    return file.empty() ? "unknown file" : line == 0 ? file : file + ":" + std::to_string(line);
  }
};

/// What happened in a test; or in a suite or a run, outside its tests.
struct Result {
  std::vector<Entry> entries;
  std::vector<std::pair<std::string, std::string>> properties;
  uint64_t suppressed = 0; ///< Findings that --suppress has matched.
  int64_t started_ms = 0;  ///< Since 1970.
  int64_t elapsed_ms = 0;

  Status status() const {
    return entries.empty() ? Status::Passed : std::ranges::max(entries, {}, &Entry::status).status;
  }
  bool failed() const { return status() >= Status::Failed; } ///< An error counts too.
  bool has_error() const { return status() == Status::Error; }
  bool skipped() const { return !entries.empty() && std::ranges::all_of(entries, &Entry::is_skip); }
};

/// For a summary.
inline std::string suppressed_text(uint64_t findings) {
  return std::to_string(findings) + (findings == 1 ? " finding was" : " findings were") +
         " suppressed";
}

struct TestResult : Result {
  std::string name;
  std::string type_param;
  std::string value_param;
  std::string file;
  uint32_t line = 0;
  size_t id = 0; ///< For whoever runs the tests.

  std::string command; ///< Repeats it, if it failed.
  // Where many images are reported together.
  std::string device;
  std::string output; ///< What it printed, if that is worth showing.

  bool disabled = false;
  bool planned = true;  ///< It is to run, in this shard or another.
  bool reported = true; ///< It matches the filter and belongs to this shard.
  bool runs = true;     ///< It is to run, or it ran.

  bool passed() const { return runs && entries.empty(); }
  bool disabled_and_reported() const { return disabled && reported; }
};

struct SuiteResult : Result {
  std::string name;
  std::string type_param;
  std::string architecture; ///< Where many images are reported together.
  std::vector<TestResult> tests;

  /// `which` is a member of `TestResult`, or a predicate.
  template <class Which> size_t count(Which which) const {
    return std::ranges::count_if(tests, which);
  }
};

struct RunResult : Result {
  std::vector<SuiteResult> suites;
  std::string device;
  std::optional<uint32_t> shuffle_seed;

  template <class Which> size_t count(Which which) const {
    size_t total = 0;
    for (const SuiteResult &suite : suites)
      total += suite.count(which);
    return total;
  }
  /// Whether it holds of the run itself, of a suite or of a test.
  bool anywhere(bool (Result::*holds)() const) const {
    return (this->*holds)() || count(holds) != 0 || std::ranges::any_of(suites, holds);
  }
  bool anything_failed() const { return anywhere(&Result::failed); }
};

} // namespace gridtest::loader
