// A loader's flags, each with its default in the environment.
#pragma once

#include "loader/launch.h"
#include "loader/support/flags.h"

#include <optional>

namespace gridtest::loader {

inline constexpr double k_default_test_timeout_s = 60;

enum class DeviceKind : uint8_t { Auto, Gpu, Simulator };

struct CoverageOptions {
  std::string folder; ///< Empty if none is measured.
  std::string threshold;
  bool adds = false; ///< To the folder's counts, for a later report.
  std::string owner; ///< Starts the names of this run's counts, which replace only their like.
};

struct Options {
  Grid grid;
  bool has_grid = false; ///< Whether a flag set any of it.

  DeviceKind device = DeviceKind::Auto;
  std::optional<uint32_t> device_index;
  std::string driver;
  std::optional<uint32_t> device_jobs; ///< 0 means no limit.

  std::optional<double> timeout_s; ///< 0 means no limit. Tests have a default; programs have none.
  double setup_timeout_s = 300;
  std::optional<double> fault_delay_s; ///< Left out, it depends on the device.
  uint64_t stack_bytes = uint64_t{16} << 10;
  uint64_t heap_bytes = 0;    ///< 0 leaves it to the kind of image.
  uint32_t rpc_ports = 0;     ///< 0 leaves the choice to the loader.
  uint32_t max_registers = 0; ///< 0 leaves the choice to NVIDIA's JIT.
  bool print_resource_usage = false;
  bool print_traffic = false;
  bool allow_no_tests = false;
  bool require_tests = false;
  int skip_status = 0;

  std::string check;
  std::string suppressions; ///< A line for each.
  std::optional<uint64_t> schedule_seed;

  CoverageOptions coverage;

  bool help = false;
  bool version = false;

  std::string program; ///< The loader, for telling the user how to repeat a run.
  Words typed_flags;   ///< But for the seed, which moves on as a run repeats.
  std::string image;
  Words arguments; ///< What follows the image.

  bool checks(llvm::StringRef name) const;
  bool wants_simulator() const { return !check.empty() || schedule_seed; }
  /// The flags that give a run with these options and that seed.
  Words flags_to_repeat(std::optional<uint64_t> seed) const;
};

/// The loader's flags, which set `options`.
std::vector<Flag> loader_flags(Options &options);

/// Changes the defaults as the `GRIDTEST_<FLAG>` variables say.
llvm::Error read_environment(Options &options);
/// The same, for a command that has only some of the flags.
llvm::Error read_environment(llvm::ArrayRef<Flag> flags);

/// CTest names the resources that it has set aside for a test: "id:1,slots:1".
llvm::Error take_resource_group(Options &options);

/// Reads `PROGRAM [flags] IMAGE [arguments]`.
llvm::Expected<Options> parse_options(llvm::ArrayRef<std::string> command);

/// The flags, a line or two each, for `--help`.
std::string flag_help();

} // namespace gridtest::loader
