// The tests that have not passed since they last failed, for --rerun-failed.
#pragma once

#include "runner/run/report.h"
#include "runner/run/work_folder.h"

namespace gridtest::runner {

class FailureRecord {
public:
  /// By name, each with the shard that saw it fail.
  using Failures = std::map<std::string, Shard>;

  /// Nothing if no run has used the folder.
  static llvm::Expected<std::optional<FailureRecord>> read(const WorkFolder &folder);
  llvm::Error write(const WorkFolder &folder) const;

  /// However the file's path is spelt.
  Failures &of(const std::string &file, const std::string &architecture);

private:
  llvm::Error read_first_release(const WorkFolder &folder, bool &found);

  std::map<Report::Key, Failures> failures_;
};

/// Whether a failure is this shard's to run again. It stays with the shard that saw it where it
/// can, since shards need not share a work folder.
bool is_ours(llvm::StringRef name, Shard seen_by, Shard ours);

} // namespace gridtest::runner
