// GoogleTest's flags and environment variables, which the loader reads on the image's behalf.
#pragma once

#include "loader/reporters/console.h"
#include "loader/reporters/report_file.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace gridtest::loader {

struct ReportPath {
  ReportFormat format = ReportFormat::Xml;
  std::string path;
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

  bool benchmarks = false;
  std::string benchmark_output;

  /// The arguments that are not ours.
  std::vector<std::string> program_arguments;
};

/// `image` names a report that is to go in a folder.
llvm::Expected<TestFlags> read_test_flags(llvm::ArrayRef<std::string> arguments,
                                          llvm::StringRef image);

/// The seed of the iteration after one with `seed`.
uint32_t next_seed(uint32_t seed);

/// For `--help` after the image. IDEs know a GoogleTest program by its first lines.
llvm::StringRef test_flag_help();

} // namespace gridtest::loader
