// The results of a run, in the shape that GoogleTest's reports have. Any text in them may hold any
// bytes: making it safe is each reporter's job.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gridtest::loader {

enum class EntryKind : uint8_t {
  Failure,
  Skip,
  Error, ///< It could not be run, which says nothing of the code.
};

/// One reason why something did not pass.
struct Entry {
  EntryKind kind = EntryKind::Failure;
  std::string file; ///< Empty if unknown.
  uint32_t line = 0;
  std::string text;

  bool is_skip() const { return kind == EntryKind::Skip; }

  /// "file:line", as far as it is known.
  std::string location() const {
    return file.empty() ? "unknown file" : line == 0 ? file : file + ":" + std::to_string(line);
  }
};

/// What happened in a test; or in a suite or a run, outside its tests.
struct Result {
  std::vector<Entry> entries;
  std::vector<std::pair<std::string, std::string>> properties;
  int64_t started_ms = 0; ///< Since 1970.
  int64_t elapsed_ms = 0;

  /// An error counts too.
  bool failed() const { return !std::ranges::all_of(entries, &Entry::is_skip); }
  bool has_error() const {
    return std::ranges::find(entries, EntryKind::Error, &Entry::kind) != entries.end();
  }
  bool skipped() const { return !entries.empty() && !failed(); }
};

struct TestResult : Result {
  std::string name;
  std::string type_param;
  std::string value_param;
  std::string file;
  uint32_t line = 0;
  size_t id = 0; ///< For whoever runs the tests.

  bool disabled = false;
  bool reported = true; ///< It matches the filter and belongs to this shard.
  bool runs = true;     ///< It is to run, or it ran.

  bool passed() const { return runs && entries.empty(); }
  bool disabled_and_reported() const { return disabled && reported; }
};

struct SuiteResult : Result {
  std::string name;
  std::string type_param;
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
