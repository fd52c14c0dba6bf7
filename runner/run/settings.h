// The flags of every command that runs many jobs.
#pragma once

#include "loader/options.h"
#include "runner/run/report.h"

namespace gridtest::runner {

struct Settings {
  std::vector<std::string> paths;        ///< With those of each --test-list.
  std::vector<std::string> other_inputs; ///< Files that no report may replace.
  bool recursive = false;
  std::vector<std::string> architectures;
  unsigned processes = 1;
  unsigned retries = 0;
  bool rerun_failed = false;
  bool isolate = false;
  bool merge = false;
  Shard shard;
  std::string junit;
  std::string work_dir = ".gridtest";
  uint64_t cache_bytes = uint64_t{1} << 30;
  loader::Options loader;

  /// --arch, or else the GPUs that are present, or else the simulated three.
  llvm::Expected<std::vector<std::string>> chosen_architectures() const;
  /// With the flags that the checkers need.
  std::vector<std::string> for_checkers(std::vector<std::string> compiler_flags) const;
};

/// Reads these flags, the loader's and the command's `own`, and removes the report of an earlier
/// run, even if a flag is bad. Returns the lines of help if --help was given.
llvm::Expected<std::optional<std::string>> parse_settings(llvm::ArrayRef<std::string> words,
                                                          std::vector<loader::Flag> own,
                                                          Settings &settings);

} // namespace gridtest::runner
