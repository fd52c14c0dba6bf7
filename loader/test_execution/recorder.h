#pragma once

#include "loader/test_execution/collector.h"
#include "loader/test_execution/run_tests.h"

namespace gridtest::loader {

/// Puts what it hears in one result.
class Recorder : public ResultSink {
public:
  Recorder(Result &result, llvm::ArrayRef<Reporter *> reporters, const Show &show)
      : result_(result), reporters_(reporters), show_(show) {}

  llvm::Error show(OutputStream stream, llvm::StringRef text) override {
    return show_(stream, text);
  }

  /// Entries with no place of their own get the test's.
  void locate_at(const TestResult &test) { test_ = &test; }

  void add(Entry entry) override {
    if (test_ && entry.file.empty()) {
      entry.file = test_->file;
      entry.line = test_->line;
    }
    if (result_.entries.size() >= k_max_entries && result_.failed() &&
        entry.status != Status::Error)
      return;
    for (Reporter *reporter : reporters_)
      reporter->entry_added(entry);
    result_.entries.push_back(std::move(entry));
  }

  void set_property(const std::string &key, const std::string &value) override {
    auto &properties = result_.properties;
    const auto found = llvm::find_if(properties, [&](const auto &one) { return one.first == key; });
    if (found != properties.end())
      found->second = value;
    else if (properties.size() < k_max_properties)
      properties.emplace_back(key, value);
  }

  void count_suppressed() override { ++result_.suppressed; }

private:
  static constexpr size_t k_max_properties = 1000;
  /// A test of many phases can fail in each.
  static constexpr size_t k_max_entries = 3000;

  Result &result_;
  llvm::ArrayRef<Reporter *> reporters_;
  const Show &show_;
  const TestResult *test_ = nullptr;
};

} // namespace gridtest::loader
