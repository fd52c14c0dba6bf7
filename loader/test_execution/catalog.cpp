// The order is GoogleTest's. Plain and typed tests come as they were written, then the
// value-parameterised ones, then a failing test for each that would otherwise silently not run.
// Tests gather in suites by name, and suites of death tests move to the front.
#include "loader/test_execution/catalog.h"

#include "loader/test_execution/selection.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <span>

namespace gridtest::loader {
namespace {

using llvm::StringRef;
using protocol::RecordKind;

std::string prefixed(const std::string &prefix, const std::string &suite) {
  return prefix.empty() ? suite : prefix + "/" + suite;
}

/// Tells apart fixtures of one name in the anonymous namespaces of different files.
std::string scope_of_fixture(const Record &record) {
  return StringRef(record.fixture).contains("(anonymous namespace)") ? " in " + record.unit : "";
}

Entry failure_at(const Record &record, std::string text) {
  return {.file = record.file, .line = record.line, .text = std::move(text)};
}

/// Why the names cannot be used, if so.
std::optional<std::string> fault_in_names(const std::vector<Value> &values) {
  llvm::StringSet<> seen;
  for (const Value &value : values) {
    if (value.name.empty() ||
        !llvm::all_of(value.name, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
      return "The name generator gave '" + value.name +
             "', but a name is made of letters, digits and underscores.";
    if (!seen.insert(value.name).second)
      return "The name generator gave '" + value.name + "' twice.";
  }
  return std::nullopt;
}

class Builder {
public:
  Builder(const std::vector<Record> &records, const Descriptions &descriptions)
      : records_(records), descriptions_(descriptions) {
    for (const Record &record : records)
      if (record.kind == RecordKind::AllowUninstantiated)
        allowed_.insert(record.suite);
  }

  Catalog build() {
    llvm::MapVector<std::string, ValueSuite, llvm::StringMap<unsigned>> value_suites;
    for (const Record &record : records_) {
      if (record.kind == RecordKind::Test || record.kind == RecordKind::Benchmark)
        add_test(record);
      else if (record.kind == RecordKind::ValueTest)
        value_suites[record.suite + scope_of_fixture(record)].tests.push_back(&record);
      else if (record.kind == RecordKind::Instantiation)
        value_suites[record.suite + scope_of_fixture(record)].instantiations.push_back(&record);
    }
    for (const auto &[key, suite] : value_suites)
      add_value_suite(suite);
    verify_typed_patterns();
    std::ranges::sort(catalog_.run.suites, {}, [](const SuiteResult &suite) {
      return std::pair(!is_death_suite(suite.name), suite.tests.front().id);
    });
    return std::move(catalog_);
  }

private:
  struct ValueSuite {
    std::vector<const Record *> tests;
    std::vector<const Record *> instantiations;
  };

  Description describe(const Record &record) const {
    const auto found = descriptions_.find(&record);
    if (found == descriptions_.end())
      return {.failures = {failure_at(record, "Not run: the program failed while it started.")}};
    Description description = found->second;
    if (auto fault = fault_in_names(description.values); fault && description.failures.empty())
      description.failures.push_back(failure_at(record, *fault));
    return description;
  }

  const Record &first_record(const SuiteResult &suite) const {
    return *catalog_.cases[suite.tests.front().id].record;
  }

  void add(const std::string &suite_name, std::string name, const Case &how,
           const std::string &value = "") {
    const Record &record = *how.record;
    std::string key = suite_name;
    // Each of two such fixtures has its own SetUpTestSuite, and so needs a suite of its own.
    if (const auto found = suites_.find(key);
        found != suites_.end() && key != k_verification_suite) {
      const Record &first = first_record(catalog_.run.suites[found->second]);
      if (first.fixture == record.fixture && first.unit != record.unit)
        key += scope_of_fixture(record);
    }
    const auto [at, is_new] = suites_.try_emplace(key, catalog_.run.suites.size());
    if (is_new) {
      catalog_.run.suites.emplace_back();
      catalog_.run.suites.back().name = suite_name;
    }
    SuiteResult &suite = catalog_.run.suites[at->second];
    TestResult &test = suite.tests.emplace_back();
    test.name = std::move(name);
    test.value_param = value;
    test.file = record.file;
    test.line = record.line;
    test.id = catalog_.cases.size();
    test.disabled = is_disabled(suite.name) || StringRef(test.name).starts_with("DISABLED_");
    catalog_.cases.push_back(how);
    if (suite_name == k_verification_suite)
      return;
    test.type_param = record.type;
    const Record &first = first_record(suite);
    suite.type_param = first.type;
    if (first.fixture != record.fixture)
      catalog_.cases.back().failures.push_back(failure_at(
          record, "All tests in the same test suite must use the same test fixture class, but " +
                      first.name + " and " + record.name + " of " + suite.name + " do not."));
  }

  /// A sweep over block sizes makes a test for each.
  void add_swept(const std::string &suite, const std::string &name, Case how,
                 const std::string &value = "") {
    const protocol::BlockSweep &sweep = how.record->options.threads.sweep;
    if (sweep.count == 0)
      add(suite, name, how, value);
    for (int16_t threads : std::span(sweep.sizes, sweep.count)) {
      how.swept_threads = threads;
      add(suite, name + "/threads_" + std::to_string(threads), how, value);
    }
  }

  void add_mistake(const std::string &name, const Record &record, std::vector<Entry> failures) {
    add(k_verification_suite, name, {.record = &record, .failures = std::move(failures)});
  }

  void add_test(const Record &record) {
    Case how{.record = &record};
    std::string suite = prefixed(record.prefix, record.suite);
    if (!record.type.empty()) {
      std::string suffix = std::to_string(record.type_index);
      if (!record.type_name_kernel.empty()) {
        const auto found = descriptions_.find(&record);
        if (found != descriptions_.end())
          how.failures = found->second.failures;
        if (found != descriptions_.end() && !found->second.values.empty())
          suffix = found->second.values.front().name;
      }
      suite += "/" + suffix;
      typed_suites_.insert(record.suite);
      typed_tests_.insert(record.suite + "." + record.name);
    }
    add_swept(suite, record.name, how);
  }

  void add_value_suite(const ValueSuite &suite) {
    const Record &at = suite.tests.empty() ? *suite.instantiations.front() : *suite.tests.front();
    const std::string &name = at.suite;
    std::vector<std::pair<const Record *, Description>> usable;
    bool any = false;
    for (const Record *instantiation : suite.instantiations) {
      Description description = describe(*instantiation);
      // The tests would read the values as another type.
      for (const Record *test : suite.tests)
        if (test->fixture != instantiation->fixture && description.failures.empty())
          description.failures.push_back(failure_at(
              *instantiation, "Two different fixtures are named " + name + ": " + test->fixture +
                                  " and " + instantiation->fixture + ". Rename one."));
      any |= !description.failures.empty() || (!description.values.empty() && !suite.tests.empty());
      if (description.failures.empty())
        usable.emplace_back(instantiation, std::move(description));
      else
        add_mistake("FailedInstantiation<" + prefixed(instantiation->prefix, name) + ">",
                    *instantiation, description.failures);
    }
    for (const Record *test : suite.tests)
      for (const auto &[instantiation, description] : usable)
        for (uint32_t i = 0; i < description.values.size(); ++i)
          add_swept(prefixed(instantiation->prefix, name),
                    test->name + "/" + description.values[i].name,
                    {.record = test, .instantiation = instantiation, .value_index = i},
                    description.values[i].text);
    if (any || allowed_.contains(name))
      return;
    add_mistake(
        "UninstantiatedParameterizedTestSuite<" + name + ">", at,
        {failure_at(at,
                    name +
                        (suite.tests.empty()
                             ? " is instantiated but has no TEST_P."
                             : " has a TEST_P but no INSTANTIATE_TEST_SUITE_P gives it a value.") +
                        allowance(name))});
  }

  static std::string allowance(const std::string &suite) {
    return "\nIf that is meant, write GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(" + suite +
           ");";
  }

  /// A pattern in a header has a record in each file that includes it.
  void verify_typed_patterns() {
    llvm::StringSet<> reported;
    for (const Record &record : records_) {
      const std::string name = record.suite + "." + record.name;
      if (record.kind != RecordKind::TypedPattern || typed_tests_.contains(name))
        continue;
      if (typed_suites_.contains(record.suite)) {
        if (reported.insert(name).second)
          add_mistake("UnregisteredTypeParameterizedTest<" + record.suite + "/" + record.name + ">",
                      record,
                      {failure_at(record, name + " is missing from REGISTER_TYPED_TEST_SUITE_P.")});
      } else if (!allowed_.contains(record.suite) && reported.insert(record.suite).second) {
        add_mistake(
            "UninstantiatedTypeParameterizedTestSuite<" + record.suite + ">", record,
            {failure_at(
                record,
                record.suite +
                    " has a TYPED_TEST_P but no INSTANTIATE_TYPED_TEST_SUITE_P gives it a type." +
                    allowance(record.suite))});
      }
    }
  }

  const std::vector<Record> &records_;
  const Descriptions &descriptions_;
  Catalog catalog_;
  llvm::StringMap<size_t> suites_;
  llvm::StringSet<> allowed_, typed_suites_, typed_tests_;
};

} // namespace

const std::string *describing_kernel(const Record &record) {
  if (record.kind == RecordKind::Instantiation)
    return &record.kernel;
  return record.type_name_kernel.empty() ? nullptr : &record.type_name_kernel;
}

Catalog make_catalog(const std::vector<Record> &records, const Descriptions &descriptions) {
  return Builder(records, descriptions).build();
}

} // namespace gridtest::loader
