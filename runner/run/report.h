// The results of many jobs, and the JUnit file that holds them.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace gridtest::runner {

/// From the best to the worst.
enum class Status : uint8_t {
  Skipped,
  Passed,
  Flaky, ///< Failed, then passed when it was tried again.
  Failed,
  Error, ///< Could not be built or run.
};

/// One test on one architecture.
struct Verdict {
  std::string file;
  std::string architecture;
  std::string test; ///< In brackets if it is no test but, say, a whole program: "(main)".
  Status status = Status::Passed;
  double seconds = 0;
  std::string device;
  std::string text;    ///< Why it did not simply pass, or what it measured. May hold any bytes.
  std::string command; ///< Repeats it.

  bool bad() const { return status >= Status::Failed; }
  bool is_test() const { return !test.starts_with("("); }
};

void fields(auto &archive, Verdict &x) {
  archive(x.file, x.architecture, x.test, x.status, x.seconds, x.device, x.text, x.command);
}

struct Shard {
  uint32_t index = 0; ///< From 0. Users count from 1.
  uint32_t count = 1;

  std::string text() const { return std::to_string(index + 1) + "/" + std::to_string(count); }
};

/// Reads "I/N".
llvm::Expected<Shard> parse_shard(llvm::StringRef text);

struct Report {
  Shard shard;
  std::string plan; ///< A hash of what was asked for, the same in every shard of a run.
  std::vector<Verdict> verdicts;

  /// Sorts by file, architecture and test, and keeps the worst of any that repeat.
  void normalise();
};

llvm::Error write_report(const Report &report, llvm::StringRef path);
llvm::Expected<Report> read_report(llvm::StringRef path);

/// Needs each shard of one run exactly once.
llvm::Expected<Report> merge_reports(llvm::ArrayRef<std::string> paths);

} // namespace gridtest::runner
