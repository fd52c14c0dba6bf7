// Writes, reads and merges the reports of runs.
#pragma once

#include "runner/run/report.h"

namespace gridtest::runner {

llvm::Error write_report(const Report &report, llvm::StringRef path);
llvm::Expected<Report> read_report(llvm::StringRef path);

/// Needs each shard of one run exactly once, and a result for every test that they planned.
llvm::Expected<Report> merge_reports(llvm::ArrayRef<std::string> paths);

} // namespace gridtest::runner
