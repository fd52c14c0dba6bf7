// Makes the list of tests from an image's records.
#pragma once

#include "loader/reporters/results.h"
#include "loader/test_execution/records.h"
#include "loader/test_execution/test_flags.h"

#include <map>

namespace gridtest::loader {

struct Value {
  std::string text;
  std::string name;
};

/// What only the device can say about a record: an instantiation's values, or as the name of its
/// one value, what a typed suite's name generator gives.
struct Description {
  std::vector<Value> values;
  std::vector<Entry> failures;
};
using Descriptions = std::map<const Record *, Description>;

/// The kernel that gives the record's description, if it needs one.
const std::string *describing_kernel(const Record &record);

/// Has a failing test for each mistake that would keep tests from running.
inline constexpr char k_verification_suite[] = "GoogleTestVerification";

/// How to run one test.
struct Case {
  const Record *record = nullptr;
  const Record *instantiation = nullptr;
  uint32_t value_index = 0;
  std::optional<int64_t> swept_threads;
  /// If there are any, the test is not launched: it stands for a mistake in the tests themselves.
  std::vector<Entry> failures;
};

struct Catalog {
  RunResult run;           ///< With no results yet.
  std::vector<Case> cases; ///< By `TestResult::id`.
};

Catalog make_catalog(const std::vector<Record> &records, const Descriptions &descriptions);

} // namespace gridtest::loader
