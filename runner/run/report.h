// The results of many jobs, and the plan that they answer to.
#pragma once

#include "loader/reporters/results.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <map>

namespace gridtest::runner {

using loader::Status;
using loader::SuiteResult;
using loader::TestResult;

/// A plain program is this one test.
inline constexpr char k_main_test[] = "(main)";

// What goes wrong outside any test is reported under one of these, or as "(suite NAME)".
inline constexpr char k_build_stand_in[] = "(build)";
inline constexpr char k_run_stand_in[] = "(run)";
inline constexpr char k_program_stand_in[] = "(outside the tests)";
inline constexpr char k_suite_stand_in[] = "(suite ";

bool is_stand_in(llvm::StringRef name);

/// A result with one reason.
TestResult make_result(std::string name, Status status, std::string text);

/// Why it did not simply pass, and what it printed.
std::string result_text(const TestResult &test);

/// Sorts by name, and keeps the worst of any that repeat.
void keep_worst(std::vector<TestResult> &tests);

struct Shard {
  uint32_t index = 0; ///< From 0. Users count from 1.
  uint32_t count = 1;

  std::string text() const { return std::to_string(index + 1) + "/" + std::to_string(count); }
};

/// Reads "I/N".
llvm::Expected<Shard> parse_shard(llvm::StringRef text);

/// The tests of one file on one architecture, in all shards together. The hashes are sums, so that
/// neither the order nor the division into jobs matters.
struct PlannedTests {
  uint64_t content = 0;
  uint64_t count = 0;
  uint64_t names = 0;

  void add(llvm::StringRef name);
  PlannedTests &operator+=(const PlannedTests &other);
  bool operator==(const PlannedTests &) const = default;
};

struct Report {
  using Key = std::pair<std::string, std::string>; ///< A file and an architecture.

  Shard shard;
  std::string plan; ///< A hash of what was asked for, the same in every shard of a run.
  std::map<Key, SuiteResult> suites;
  /// Lacks the files whose tests are not known, as after a failed build.
  std::map<Key, PlannedTests> planned;

  SuiteResult &suite(const Key &key);
  /// Of every suite.
  std::vector<const TestResult *> tests() const;
};

} // namespace gridtest::runner
