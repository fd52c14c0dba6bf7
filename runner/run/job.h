// A job is the tests of one file on one architecture, or some of them.
#pragma once

#include "loader/supervisor/worker_process.h"
#include "loader/test_execution/benchmarks.h"
#include "loader/test_execution/test_flags.h"
#include "runner/run/builds.h"
#include "runner/run/report.h"

#include "llvm/ADT/StringSet.h"

#include <functional>

namespace gridtest::loader {

// The fields that travel from a child of the pool.
void fields(auto &archive, Entry &x) { archive(x.status, x.file, x.line, x.text); }
void fields(auto &archive, TestResult &x) {
  archive(x.name, x.entries, x.elapsed_ms, x.command, x.device, x.output, x.suppressed);
}
void fields(auto &archive, Timing &x) { archive(x.iterations, x.samples); }
void fields(auto &archive, Measurement &x) {
  archive(x.name, x.threads, x.items, x.bytes, x.timing, x.counts);
}
void fields(auto &archive, ImageMeasurements &x) { archive(x.image, x.device, x.measurements); }

} // namespace gridtest::loader

namespace gridtest::runner {

/// Which of the tests that the filter admits are to run.
struct Selection {
  Shard shard;                            ///< A job that is a single test runs it in shard 0.
  std::optional<llvm::StringSet<>> names; ///< Only these. The shard is then the whole.

  void apply_to(loader::TestFlags &flags) const {
    flags.shard = shard.index;
    flags.shards = shard.count;
    flags.only = names ? &*names : nullptr;
  }
};

struct JobResult {
  Words known;          ///< All the tests that the file has, if the job can tell.
  PlannedTests planned; ///< Those that are to run, in any shard.
  Words share;          ///< Those that are to run here. One that gets no result was not run.
  std::vector<TestResult> tests;
  std::optional<loader::ImageMeasurements> measured;
};

void fields(auto &archive, JobResult &x) {
  archive(x.known, x.planned, x.share, x.tests, x.measured);
}

/// Both functions run in child processes, not always the same one.
struct Job {
  std::string file;
  std::string architecture;
  ImageFile image;
  /// Optional; it gives `image`. All jobs are built before any runs, so that no GPU is held
  /// meanwhile.
  std::function<llvm::Expected<ImageFile>()> build;
  std::function<JobResult(const ImageFile &, const Selection &, loader::WorkerProcess &)> run;
};

} // namespace gridtest::runner
