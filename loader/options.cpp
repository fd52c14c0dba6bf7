// One table gives each flag its parser, its help and its variable in the environment.
#include "loader/options.h"

#include "gridtest/protocol/rpc.h"
#include "loader/support/error.h"

#include "llvm/ADT/StringExtras.h"

#include <cstdlib>

namespace gridtest::loader {
namespace {

using llvm::StringRef;

/// What a value should have been, or empty if it was taken.
using Wanted = std::string;

template <class Number>
Wanted set_number(Number &field, StringRef text, uint64_t low, uint64_t high) {
  uint64_t value = 0;
  if (text.getAsInteger(10, value) || value < low || value > high)
    return "a whole number from " + std::to_string(low) + " to " + std::to_string(high);
  field = value;
  return {};
}

template <class Seconds> Wanted set_seconds(Seconds &field, StringRef text) {
  double value = 0;
  if (text.getAsDouble(value) || !(value >= 0 && value <= 1e9))
    return "a number of seconds, or 0 for no limit";
  field = value;
  return {};
}

Wanted set_size(uint64_t &field, StringRef text, uint64_t low, uint64_t high, StringRef range) {
  uint64_t value = 0;
  bool bad = text.consumeInteger(10, value);
  size_t unit = text.empty() ? StringRef::npos : StringRef("KMG").find(llvm::toUpper(text[0]));
  unsigned shift = unit == StringRef::npos ? 0 : 10 * (unit + 1);
  text = text.drop_front(shift != 0);
  bad |= !text.empty() && text != "B" && text != "iB";
  if (bad || value > high >> shift || value << shift < low)
    return ("a size from " + range + ", in bytes or with K, M or G").str();
  field = value << shift;
  return {};
}

Wanted set_switch(bool &field, StringRef text) {
  if (text != "1" && text != "0")
    return "1 or 0";
  field = text == "1";
  return {};
}

Wanted set_device(Options &options, StringRef text) {
  options.device_index.reset();
  if (text == "auto" || text == "sim" || text == "gpu") {
    options.device = text == "auto"  ? DeviceKind::Auto
                     : text == "sim" ? DeviceKind::Simulator
                                     : DeviceKind::Gpu;
    return {};
  }
  options.device = DeviceKind::Gpu;
  if (text.consume_front("gpu:") && set_number(options.device_index, text, 0, 4095).empty())
    return {};
  return "auto, gpu, gpu:N or sim";
}

Wanted set_check(Options &options, StringRef text) {
  for (StringRef check : llvm::split(text, ','))
    if (!llvm::is_contained({"race", "uninit", "leak", "sync", "all"}, check))
      return "all, or some of race, uninit, leak and sync joined by commas";
  options.check = text;
  return {};
}

template <int Axis> Wanted set_threads(Options &options, StringRef text) {
  return set_number(options.grid.threads[Axis], text, 1, 1024);
}

template <int Axis> Wanted set_blocks(Options &options, StringRef text) {
  return set_number(options.grid.blocks[Axis], text, 1, INT32_MAX);
}

struct Flag {
  StringRef name;
  StringRef value; ///< Its name in the help. Empty for a switch, which is set to "1".
  StringRef help;  ///< Empty for a flag that the one before it explains.
  Wanted (*set)(Options &, StringRef);
  bool from_environment = true;
};

constexpr uint64_t k_kibibyte = 1024;

constexpr Flag k_flags[] = {
    {"threads", "N", "Threads in a block; also --threads-x, -y and -z (1)", set_threads<0>, false},
    {"threads-x", "N", "", set_threads<0>, false},
    {"threads-y", "N", "", set_threads<1>, false},
    {"threads-z", "N", "", set_threads<2>, false},
    {"blocks", "N", "Blocks in the grid; also --blocks-x, -y and -z (1)", set_blocks<0>, false},
    {"blocks-x", "N", "", set_blocks<0>, false},
    {"blocks-y", "N", "", set_blocks<1>, false},
    {"blocks-z", "N", "", set_blocks<2>, false},
    {"device", "WHICH", "auto, gpu, gpu:N or sim (auto)", set_device},
    {"driver", "LIBRARY", "Open this driver instead of the vendor's",
     [](Options &o, StringRef text) {
       o.driver = text;
       return Wanted(text.empty() ? "a library's name or path" : "");
     }},
    {"device-jobs", "N", "Runs at once on a device; 0 is no limit (GPU: 1, simulator: 0)",
     [](Options &o, StringRef text) { return set_number(o.device_jobs, text, 0, 4096); }},
    {"no-parallelism", "", "The same as --device-jobs 1",
     [](Options &o, StringRef text) {
       bool serial = false;
       Wanted wanted = set_switch(serial, text);
       if (serial)
         o.device_jobs = 1;
       return wanted;
     }},
    {"timeout", "SECONDS", "For each test (60) or a whole program (none); 0 is no limit",
     [](Options &o, StringRef text) { return set_seconds(o.timeout_s, text); }},
    {"setup-timeout", "SECONDS", "For opening the driver, loading and JIT (300)",
     [](Options &o, StringRef text) { return set_seconds(o.setup_timeout_s, text); }},
    {"stack-size", "BYTES", "Stack of each thread (16K)",
     [](Options &o, StringRef text) {
       return set_size(o.stack_bytes, text, 16, 512 * k_kibibyte, "16 to 512K");
     }},
    {"heap-size", "BYTES", "Heap that all threads share (64M)",
     [](Options &o, StringRef text) {
       return set_size(o.heap_bytes, text, 64 * k_kibibyte, uint64_t{1} << 38, "64K to 256G");
     }},
    {"rpc-ports", "N", "Host calls in flight at once (256)",
     [](Options &o, StringRef text) {
       return set_number(o.rpc_ports, text, 1, protocol::k_max_ports);
     }},
    {"max-registers", "N", "Cap for NVIDIA's JIT (what the largest block needs)",
     [](Options &o, StringRef text) { return set_number(o.max_registers, text, 16, 255); }},
    {"print-resource-usage", "", "Print each kernel's registers and memory",
     [](Options &o, StringRef text) { return set_switch(o.print_resource_usage, text); }},
    {"allow-no-tests", "", "Succeed when no test is selected",
     [](Options &o, StringRef text) { return set_switch(o.allow_no_tests, text); }},
    {"check", "LIST", "Simulator: race, uninit, leak, sync, or all", set_check},
    {"schedule-seed", "N", "Simulator: vary the order of blocks, warps and lanes",
     [](Options &o, StringRef text) { return set_number(o.schedule_seed, text, 0, UINT64_MAX); }},
    {"help", "", "Print this", [](Options &o, StringRef text) { return set_switch(o.help, text); },
     false},
    {"version", "", "Print the version",
     [](Options &o, StringRef text) { return set_switch(o.version, text); }, false},
};

llvm::Error set_flag(const Flag &flag, Options &options, const llvm::Twine &source,
                     StringRef text) {
  Wanted wanted = flag.set(options, text);
  if (wanted.empty())
    return llvm::Error::success();
  return fail(source + " cannot be '" + text + "'; give " + wanted);
}

/// CTest names the resources that it has set aside for a test: "id:1,slots:1".
llvm::Error take_resource_group(Options &options) {
  StringRef group = std::getenv("CTEST_RESOURCE_GROUP_0_GPUS");
  if (group.empty() || options.device_index || options.device == DeviceKind::Simulator)
    return llvm::Error::success();
  StringRef id = group.split(',').first;
  if (id.consume_front("id:") && set_number(options.device_index, id, 0, 4095).empty())
    return llvm::Error::success();
  return fail("CTest's resource '" + group + "' is not a GPU; make each id a GPU's number");
}

} // namespace

llvm::Expected<Options> options_from_environment() {
  Options options;
  for (const Flag &flag : k_flags) {
    std::string variable = "GRIDTEST_" + flag.name.upper();
    llvm::replace(variable, '-', '_');
    const char *text = flag.from_environment ? std::getenv(variable.c_str()) : nullptr;
    if (text && *text)
      GRIDTEST_TRY(set_flag(flag, options, variable, text));
  }
  return options;
}

llvm::Expected<size_t> apply_flag(Options &options, llvm::ArrayRef<const char *> words) {
  StringRef word = StringRef(words.front()) == "-h" ? "--help" : words.front();
  // LLVM's loaders take one dash as well as two.
  if (!word.consume_front("--") && !word.consume_front("-"))
    return 0;
  auto [name, value] = word.split('=');
  const Flag *flag = llvm::find_if(k_flags, [&](const Flag &row) { return row.name == name; });
  if (flag == std::end(k_flags))
    return 0;
  bool joined = word.contains('=');
  bool separate = !joined && !flag->value.empty();
  if (separate && words.size() < 2)
    return fail("--" + name + " needs a value: --" + name + " " + flag->value);
  GRIDTEST_TRY(set_flag(*flag, options, "--" + name, joined ? value : separate ? words[1] : "1"));
  return separate ? 2 : 1;
}

llvm::Error unknown_flag(StringRef word, llvm::ArrayRef<StringRef> others) {
  if (word.starts_with("--gtest_"))
    return fail(word + " is the tests' flag, not the loader's; put it after the image");
  std::vector<StringRef> names;
  for (const Flag &flag : k_flags)
    names.push_back(flag.name);
  for (StringRef other : others)
    if (other.consume_front("--"))
      names.push_back(other);
  StringRef nearest = nearest_word(word.ltrim('-').split('=').first, names);
  return fail("unknown flag " + word + "; " +
              (nearest.empty() ? "see --help" : "did you mean --" + nearest.str() + "?"));
}

llvm::Expected<Options> parse_options(llvm::ArrayRef<const char *> command) {
  Options options;
  GRIDTEST_TRY(options_from_environment().moveInto(options));
  llvm::ArrayRef<const char *> words = command.drop_front();
  while (!words.empty() && StringRef(words.front()).starts_with("-")) {
    if (StringRef(words.front()) == "--") {
      words = words.drop_front();
      break;
    }
    size_t taken = 0;
    GRIDTEST_TRY(apply_flag(options, words).moveInto(taken));
    if (taken == 0)
      return unknown_flag(words.front());
    words = words.drop_front(taken);
  }
  if (options.help || options.version)
    return options;
  if (words.empty())
    return fail("no image was named; give [flags] IMAGE [arguments], or see --help");
  GRIDTEST_TRY(take_resource_group(options));
  options.loader_command.assign(command.begin(), words.begin());
  options.image = words.front();
  options.arguments.assign(words.begin() + 1, words.end());
  if (uint64_t threads = options.grid.threads_per_block(); threads > 1024)
    return fail("a block of " + llvm::Twine(threads) +
                " threads is over the limit of 1024; use more blocks instead");
  return options;
}

std::string flag_help() {
  std::string help;
  for (const Flag &flag : k_flags) {
    if (flag.help.empty())
      continue;
    std::string line = ("  --" + flag.name + " " + flag.value).str();
    line.resize(28, ' ');
    help += line + flag.help.str() + "\n";
  }
  return help +
         "\nDefaults are in brackets. But for the grid's, GRIDTEST_<FLAG> changes them, as in\n"
         "GRIDTEST_DEVICE_JOBS=2.\n";
}

StringRef nearest_word(StringRef word, llvm::ArrayRef<StringRef> known) {
  StringRef nearest;
  unsigned least = word.size() / 3 + 2;
  for (StringRef candidate : known) {
    if (unsigned distance = word.edit_distance(candidate, true, least); distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

} // namespace gridtest::loader
