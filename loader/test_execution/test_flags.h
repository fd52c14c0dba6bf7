// GoogleTest's flags and environment variables, which the loader reads on the image's behalf.
#pragma once

#include "loader/reporters/console.h"
#include "loader/reporters/report_file.h"
#include "loader/support/flags.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Error.h"

namespace gridtest::loader {

struct ReportPath {
  ReportFormat format = ReportFormat::Xml;
  std::string path;

  bool is_folder() const { return path.ends_with('/'); }
  /// In a folder, a new file that is named after the image.
  std::string file_for(llvm::StringRef image) const;
};

struct TestFlags {
  bool help = false;
  bool list_tests = false;
  std::string filter = "*";
  bool also_run_disabled_tests = false;
  int32_t repeat = 1; ///< Less than 0 means for ever.
  bool shuffle = false;
  uint32_t seed = 1; ///< From 1 to 99999.
  bool fail_fast = false;
  bool recreate_environments = false;
  ConsoleStyle style;
  std::optional<ReportPath> output;
  uint32_t shard = 0;
  uint32_t shards = 1;

  /// If given, only these run, disabled or not. No flag sets it: a caller that has a plan does.
  const llvm::StringSet<> *only = nullptr;

  bool benchmarks = false;
  std::string benchmark_output;

  Words program_arguments; ///< Those that are not ours.
  Words flag_files;
};

/// GoogleTest's own flags, as those of a command that only passes them on.
Flag any_test_flag(Words &arguments);

/// After an error, `flags` still has all that could be read.
llvm::Error read_test_flags(llvm::ArrayRef<std::string> arguments, TestFlags &flags);

/// Removes what an earlier run left at the paths of these flags' reports.
llvm::Error remove_old_reports(const TestFlags &flags, Words inputs);

/// The seed of the iteration after one with `seed`.
uint32_t next_seed(uint32_t seed);

/// For `--help` after the image. IDEs know a GoogleTest program by its first lines.
llvm::StringRef test_flag_help();

} // namespace gridtest::loader
