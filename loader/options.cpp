// One table gives each flag its parser, its help and its variable in the environment.
#include "loader/options.h"

#include "gridtest/protocol/rpc.h"
#include "loader/support/error.h"
#include "loader/support/files.h"
#include "loader/support/thresholds.h"

#include "llvm/ADT/StringExtras.h"

#include <cstdlib>

namespace gridtest::loader {
namespace {

using llvm::Error;
using llvm::StringRef;

constexpr char k_seed_flag[] = "--schedule-seed";

template <class Seconds> Flag::Action set_seconds(Seconds &field) {
  return [&field](const Given &given) -> Error {
    double value = 0;
    if (given.value.getAsDouble(value) || !(value >= 0 && value <= 1e9))
      return given.give("a number of seconds, or 0 for no limit");
    field = value;
    return Error::success();
  };
}

bool read_device_index(Options &options, StringRef text) {
  uint32_t index = 0;
  if (text.getAsInteger(10, index) || index > 4095)
    return false;
  options.device_index = index;
  return true;
}

Flag::Action set_device(Options &options) {
  return [&options](const Given &given) -> Error {
    StringRef text = given.value;
    options.device_index.reset();
    options.device = text == "auto"  ? DeviceKind::Auto
                     : text == "sim" ? DeviceKind::Simulator
                                     : DeviceKind::Gpu;
    if (text == "auto" || text == "sim" || text == "gpu" ||
        (text.consume_front("gpu:") && read_device_index(options, text)))
      return Error::success();
    return given.give("auto, gpu, gpu:N or sim");
  };
}

std::string check_names() {
  const llvm::ArrayRef names = protocol::k_check_names;
  return llvm::join(names.drop_back(), ", ") + " and " + names.back();
}

Flag::Action set_check(Options &options) {
  return [&options](const Given &given) -> Error {
    for (StringRef check : llvm::split(given.value, ','))
      if (check != "all" && !llvm::is_contained(protocol::k_check_names, check))
        return given.give("all, or some of " + check_names() + " joined by commas");
    options.check = given.value;
    return Error::success();
  };
}

Error read_suppressions(StringRef path, std::string &suppressions) {
  constexpr size_t k_most_bytes = size_t{32} << 10;
  Words lines;
  GRIDTEST_TRY(read_lines(path, "the suppressions").moveInto(lines));
  for (const auto &[index, line] : llvm::enumerate(lines)) {
    if (line.empty() || line.starts_with('#'))
      continue;
    const std::string where = path.str() + ":" + std::to_string(index + 1) + ": ";
    const StringRef check = StringRef(line).split(':').first.trim();
    const StringRef pattern = StringRef(line).split(':').second.trim();
    if (pattern.empty())
      return fail(where + "'" + line +
                  "' is no suppression; write CHECK:PATTERN, as in race:scan.h");
    if (!llvm::is_contained(protocol::k_check_names, check))
      return fail(where + "there is no checker named '" + check + "'; choose from " +
                  check_names());
    suppressions += (check + ":" + pattern + "\n").str();
    if (suppressions.size() > k_most_bytes)
      return fail(where + "the suppressions are over the limit of 32 KiB; use fewer, with *");
  }
  return Error::success();
}

std::vector<Flag> grid_flags(Options &options) {
  std::vector<Flag> flags;
  const auto add = [&](const std::string &name, StringRef help, Extent &extent, uint64_t most) {
    for (auto [suffix, axis] : {std::pair{"", 0}, {"-x", 0}, {"-y", 1}, {"-z", 2}})
      flags.push_back({name + suffix, Form::Value, "N", *suffix ? "" : help,
                       [&options, set = set_number(extent[axis], 1, most)](const Given &given) {
                         options.has_grid = true;
                         return set(given);
                       }});
  };
  add("--threads", "Threads in a block; also --threads-x, -y and -z (1)", options.grid.threads,
      1024);
  add("--blocks", "Blocks in the grid; also --blocks-x, -y and -z (1)", options.grid.blocks,
      INT32_MAX);
  return flags;
}

/// Those that have a default in the environment.
std::vector<Flag> setting_flags(Options &o) {
  constexpr uint64_t k_kibibyte = 1024;
  using enum Form;
  return {
      {"--device", Value, "WHICH", "auto, gpu, gpu:N or sim (auto)", set_device(o)},
      {"--driver", Value, "LIBRARY", "Open this driver instead of the vendor's",
       set_text(o.driver)},
      {"--device-jobs", Value, "N",
       "Runs at once on a device; 0 is no limit (GPU: 1, simulator: 0)",
       set_number(o.device_jobs, 0, 4096)},
      {"--no-parallelism", Switch, "", "The same as --device-jobs 1",
       [&o](const Given &given) {
         bool serial = false;
         Error error = set_switch(serial)(given);
         if (serial)
           o.device_jobs = 1;
         return error;
       }},
      {"--timeout", Value, "SECONDS", "For each test (60) or a whole program (none); 0 is no limit",
       set_seconds(o.timeout_s)},
      {"--setup-timeout", Value, "SECONDS", "For opening the driver, loading and JIT (300)",
       set_seconds(o.setup_timeout_s)},
      {"--fault-delay", Value, "SECONDS",
       "How late a driver may report a stray store (AMD GPUs: 0.002, others: 0)",
       set_seconds(o.fault_delay_s)},
      {"--stack-size", Value, "BYTES", "Stack of each thread (16K)",
       set_size(o.stack_bytes, 16, 512 * k_kibibyte, "16 to 512K")},
      {"--heap-size", Value, "BYTES", "Heap that all threads share (64M; 256M with LLVM's libc)",
       set_size(o.heap_bytes, 64 * k_kibibyte, uint64_t{1} << 38, "64K to 256G")},
      {"--rpc-ports", Value, "N", "Host calls in flight at once (256)",
       set_number(o.rpc_ports, 1, protocol::k_max_ports)},
      {"--max-registers", Value, "N", "Cap for NVIDIA's JIT (what the largest block needs)",
       set_number(o.max_registers, 16, 255)},
      {"--print-resource-usage", Switch, "", "Print each kernel's registers and memory",
       set_switch(o.print_resource_usage)},
      {"--print-traffic", Switch, "", "Print the numbers of launches and of waits for the worker",
       set_switch(o.print_traffic)},
      {"--allow-no-tests", Switch, "", "Succeed when no test is selected",
       set_switch(o.allow_no_tests)},
      {"--require-tests", Switch, "", "Refuse an image that is a plain program",
       set_switch(o.require_tests)},
      {"--skip-status", Value, "N", "A loader's status if all its tests skip themselves (0)",
       set_number(o.skip_status, 0, 255)},
      {"--check", Value, "LIST",
       "Simulator: all, or race, fence, volatile, uninit, leak, sync, bounds", set_check(o)},
      {"--suppress", Value, "FILE", "Lines of CHECK:PATTERN, for findings that are not to fail",
       [&o](const Given &given) { return read_suppressions(given.value, o.suppressions); }},
      {k_seed_flag, Value, "N", "Simulator: vary the order of blocks, warps and lanes",
       set_number(o.schedule_seed, 0, UINT64_MAX)},
      {"--coverage", Value, "FOLDER", "Report the lines, functions and branches that ran",
       [&o](const Given &given) {
         o.coverage.folder = given.value;
         return given.value.empty() || given.value.starts_with('-')
                    ? given.give("a folder for the report")
                    : Error::success();
       }},
      {"--coverage-threshold", Value, "PERCENT",
       "Fail below it; also lines=N,functions=N,branches=N",
       [&o](const Given &given) {
         o.coverage.threshold = given.value;
         Thresholds unused;
         return read_thresholds(given, unused);
       }},
      {"--coverage-add", Switch, "", "Only add to the folder, for 'gridtest coverage' to report",
       set_switch(o.coverage.adds)},
  };
}

} // namespace

bool Options::checks(StringRef name) const {
  return llvm::any_of(llvm::split(check, ','),
                      [&](StringRef given) { return given == name || given == "all"; });
}

Words Options::flags_to_repeat(std::optional<uint64_t> seed) const {
  Words words = typed_flags;
  if (seed)
    words.push_back(k_seed_flag + ("=" + std::to_string(*seed)));
  return words;
}

std::vector<Flag> loader_flags(Options &options) {
  std::vector<Flag> flags = grid_flags(options);
  llvm::append_range(flags, setting_flags(options));
  llvm::append_range(flags, help_flags(options.help));
  flags.push_back(
      {"--version", Form::Switch, "", "Print the version", set_switch(options.version)});
  for (Flag &flag : flags) {
    flag.takes_one_dash = flag.name.starts_with("--"); // As LLVM's loaders do.
    // Repeating one test must not replace the coverage of all.
    if (flag.name != k_seed_flag && !flag.name.starts_with("--coverage"))
      flag.action = [&options, action = flag.action](const Given &given) {
        llvm::append_range(options.typed_flags, given.words);
        return action(given);
      };
  }
  return flags;
}

Error read_environment(Options &options) { return read_environment(setting_flags(options)); }

Error read_environment(llvm::ArrayRef<Flag> flags) {
  for (const Flag &flag : flags) {
    std::string variable = "GRIDTEST" + StringRef(flag.name).drop_front().upper();
    llvm::replace(variable, '-', '_');
    if (const StringRef text = std::getenv(variable.c_str()); !text.empty())
      GRIDTEST_TRY(flag.action({variable, text, {}}));
  }
  return Error::success();
}

llvm::Error take_resource_group(Options &options) {
  StringRef group = std::getenv("CTEST_RESOURCE_GROUP_0_GPUS");
  if (group.empty() || options.device_index || options.device == DeviceKind::Simulator)
    return llvm::Error::success();
  StringRef id = group.split(',').first;
  if (id.consume_front("id:") && read_device_index(options, id))
    return llvm::Error::success();
  return fail("CTest's resource '" + group + "' is not a GPU; make each id a GPU's number");
}

llvm::Expected<Options> parse_options(llvm::ArrayRef<std::string> command) {
  Options options{.program = command.front()};
  GRIDTEST_TRY(read_environment(options));
  const FlagTable table(loader_flags(options));
  llvm::ArrayRef<std::string> words;
  GRIDTEST_TRY(table.parse(command.drop_front(), [&](llvm::ArrayRef<std::string> &rest) -> Error {
    words = std::exchange(rest, {});
    if (words.front() == "--")
      words = words.drop_front();
    else if (words.front().starts_with("--gtest_"))
      return fail(words.front() + " is the tests' flag, not the loader's; put it after the image");
    else if (words.front().starts_with("-"))
      return table.unknown(words.front());
    return Error::success();
  }));
  if (options.help || options.version)
    return options;
  if (words.empty())
    return fail("no image was named; give [flags] IMAGE [arguments], or see --help");
  GRIDTEST_TRY(take_resource_group(options));
  options.image = words.front();
  options.arguments.assign(words.begin() + 1, words.end());
  if (uint64_t threads = options.grid.threads_per_block(); threads > 1024)
    return fail("a block of " + llvm::Twine(threads) +
                " threads is over the limit of 1024; use more blocks instead");
  return options;
}

std::string flag_help() {
  Options unused;
  return FlagTable(loader_flags(unused)).help() +
         "\nDefaults are in brackets. But for the grid's, GRIDTEST_<FLAG> changes them, as in\n"
         "GRIDTEST_DEVICE_JOBS=2.\n";
}

} // namespace gridtest::loader
