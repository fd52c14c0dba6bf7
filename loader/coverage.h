// A run's part in coverage: it leaves files of counts in a folder, and has them reported.
#pragma once

#include "loader/image/image.h"
#include "loader/options.h"

namespace gridtest::loader {

/// Makes way for this run's counts: those whose names start with `options.coverage.owner` go,
/// unless the run only adds. Does nothing without --coverage.
llvm::Error begin_coverage(const CoverageOptions &coverage, bool keeps_counts = false);

/// How the path of each new file of counts starts.
std::string counts_prefix(const CoverageOptions &coverage);

/// Runs gridtest-coverage, which is a program of its own because its libraries are slow to start.
/// Returns `status`, or a worse one if that is 0 and the report fails.
llvm::Expected<int> report_coverage(const CoverageOptions &coverage, int status,
                                    OutputStream stream = OutputStream::Out);

llvm::Expected<int> run_coverage_program(llvm::ArrayRef<std::string> arguments);

/// How much one counter has grown.
struct CountChange {
  uint64_t counter;
  uint64_t growth;
};

/// What all of a session's workers have counted.
class ImageCounts {
public:
  /// Fails if the image was not built for coverage.
  llvm::Error prepare(const Image &image);
  void add(llvm::ArrayRef<CountChange> changes);
  void note_lost_launch() { ++lost_launches_; }
  /// Does nothing if it was never prepared.
  llvm::Error save(const CoverageOptions &coverage) const;

private:
  std::string map_;
  std::vector<uint64_t> counters_;
  uint64_t lost_launches_ = 0;
};

} // namespace gridtest::loader
