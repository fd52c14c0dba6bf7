#include "runner/run/report.h"

#include "loader/support/error.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

namespace gridtest::runner {

using llvm::StringRef;
using loader::fail;

bool is_stand_in(StringRef name) {
  return name == k_build_stand_in || name == k_run_stand_in || name == k_program_stand_in ||
         name.starts_with(k_suite_stand_in);
}

TestResult make_result(std::string name, Status status, std::string text) {
  TestResult test;
  test.name = std::move(name);
  if (status != Status::Passed)
    test.entries.push_back({.status = status, .text = std::move(text)});
  return test;
}

std::string result_text(const TestResult &test) {
  std::string text;
  for (const loader::Entry &entry : test.entries) {
    std::string one = entry.text;
    if (!entry.file.empty())
      one = entry.location() + (entry.is_skip() ? ": Skipped\n" : ": Failure\n") + one;
    loader::append_bounded(text, StringRef(one).rtrim().str() + "\n");
  }
  return text + (text.empty() || test.output.empty() ? "" : "It printed:\n") + test.output;
}

void keep_worst(std::vector<TestResult> &tests) {
  llvm::sort(tests, [](const TestResult &a, const TestResult &b) {
    return a.name != b.name ? a.name < b.name : a.status() > b.status();
  });
  tests.erase(llvm::unique(tests, [](auto &a, auto &b) { return a.name == b.name; }), tests.end());
}

llvm::Expected<Shard> parse_shard(llvm::StringRef text) {
  auto [index, count] = text.split('/');
  Shard shard;
  if (index.getAsInteger(10, shard.index) || count.getAsInteger(10, shard.count) ||
      shard.index == 0 || shard.index > shard.count || shard.count > 100'000)
    return fail("'" + text + "' is not a shard; give I/N with 1 <= I <= N <= 100000");
  --shard.index;
  return shard;
}

void PlannedTests::add(StringRef name) {
  ++count;
  names += llvm::xxh3_64bits(loader::well_formed(name));
}

PlannedTests &PlannedTests::operator+=(const PlannedTests &other) {
  content += other.content;
  count += other.count;
  names += other.names;
  return *this;
}

SuiteResult &Report::suite(const Key &key) {
  SuiteResult &found = suites[key];
  std::tie(found.name, found.architecture) = key;
  return found;
}

std::vector<const TestResult *> Report::tests() const {
  std::vector<const TestResult *> all;
  for (const auto &[key, one] : suites)
    llvm::append_range(all, llvm::make_pointer_range(one.tests));
  return all;
}

} // namespace gridtest::runner
