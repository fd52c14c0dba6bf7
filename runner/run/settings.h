// The flags of every command that runs many jobs.
#pragma once

#include "loader/options.h"
#include "runner/run/report.h"

namespace gridtest::runner {

struct Settings {
  std::vector<std::string> paths; ///< With those of each --test-list.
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
  loader::Options loader;

  /// --arch, or else the GPUs that are present, or else the simulated three.
  llvm::Expected<std::vector<std::string>> chosen_architectures() const;
};

/// If `words` starts with a flag of the command's own, applies it and returns how many words it
/// took. Otherwise returns 0.
using OwnFlags = llvm::function_ref<llvm::Expected<size_t>(llvm::ArrayRef<const char *> words)>;

llvm::Expected<Settings> parse_settings(llvm::ArrayRef<const char *> words, OwnFlags own_flags);

/// If `words` starts with `NAME VALUE` or `NAME=VALUE`, sets `value` and returns 2 or 1.
llvm::Expected<size_t> take_value(llvm::StringRef name, llvm::ArrayRef<const char *> words,
                                  std::string &value);

/// The lines of `--help` for these flags and the loader's.
std::string settings_help();

} // namespace gridtest::runner
