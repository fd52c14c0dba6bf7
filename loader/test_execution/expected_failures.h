// The loader's half of <gtest/gtest-spi.h>: takes aside the failures that a statement is meant to
// have, and judges them.
#pragma once

#include "loader/test_execution/device_report.h"
#include "loader/test_execution/result_sink.h"

namespace gridtest::loader {

/// What has happened in a launch, or in a statement.
struct Stops {
  bool any = false; ///< A fatal failure or a skip.
  bool fatal = false;
};

class ExpectedFailures : public ResultSink {
public:
  explicit ExpectedFailures(ResultSink &next) : next_(next) {}

  llvm::Error show(OutputStream stream, llvm::StringRef text) override {
    return next_.show(stream, text);
  }
  void set_property(const std::string &key, const std::string &value) override {
    next_.set_property(key, value);
  }
  void count_suppressed() override { next_.count_suppressed(); }
  void add(Entry entry) override;

  /// `note` must last until the statement has ended. `stops` starts afresh, and is put back then.
  void begin(const DeviceReport &note, Stops &stops);
  bool is_expecting() const { return !open_.empty(); }
  /// Returns false if none had begun.
  bool end(bool is_judged, Stops &stops);
  /// The failures of statements that never ended count as any others.
  void give_up(Stops &stops);

private:
  struct Statement {
    const DeviceReport *note;
    Stops before;
    std::vector<Entry> entries;
  };

  ResultSink &next_;
  std::vector<Statement> open_;
};

} // namespace gridtest::loader
