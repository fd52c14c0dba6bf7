// A loader's flags, each with its default in the environment.
#pragma once

#include "loader/launch.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <optional>

namespace gridtest::loader {

enum class DeviceKind : uint8_t { Auto, Gpu, Simulator };

struct Options {
  Grid grid;

  DeviceKind device = DeviceKind::Auto;
  std::optional<uint32_t> device_index;
  std::string driver;
  std::optional<uint32_t> device_jobs; ///< 0 means no limit.

  std::optional<double> timeout_s; ///< 0 means no limit. Tests have a default; programs have none.
  double setup_timeout_s = 300;
  uint64_t stack_bytes = uint64_t{16} << 10;
  uint64_t heap_bytes = uint64_t{64} << 20;
  uint32_t rpc_ports = 0;     ///< 0 leaves the choice to the loader.
  uint32_t max_registers = 0; ///< 0 leaves the choice to NVIDIA's JIT.
  bool print_resource_usage = false;
  bool allow_no_tests = false;

  std::string check;
  std::optional<uint64_t> schedule_seed;

  bool help = false;
  bool version = false;

  /// The command as typed, up to the image: for telling the user how to repeat a run.
  std::vector<std::string> loader_command;
  std::string image;
  std::vector<std::string> arguments; ///< What follows the image.
};

/// The defaults, as the `GRIDTEST_<FLAG>` variables change them.
llvm::Expected<Options> options_from_environment();

/// If `words` starts with one of the loader's flags, applies it and returns how many words it
/// took. Otherwise returns 0.
llvm::Expected<size_t> apply_flag(Options &options, llvm::ArrayRef<const char *> words);

/// Suggests the nearest of the loader's flags and of `others`.
llvm::Error unknown_flag(llvm::StringRef word, llvm::ArrayRef<llvm::StringRef> others = {});

/// Reads `PROGRAM [flags] IMAGE [arguments]`.
llvm::Expected<Options> parse_options(llvm::ArrayRef<const char *> command);

/// The flags, a line or two each, for `--help`.
std::string flag_help();

/// The nearest of `known` to a misspelt `word`, or nothing if none is near.
llvm::StringRef nearest_word(llvm::StringRef word, llvm::ArrayRef<llvm::StringRef> known);

} // namespace gridtest::loader
