#include "loader/test_execution/test_flags.h"

#include "loader/support/files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SaveAndRestore.h"

#include <chrono>
#include <unistd.h>

namespace gridtest::loader {
namespace {

using llvm::Error;
using llvm::StringRef;

constexpr uint32_t k_max_seed = 99999;
constexpr int k_max_flag_file_depth = 8;

struct KnownFlag {
  StringRef name;
  bool is_switch;
};

constexpr KnownFlag k_flags[] = {
    {"list_tests", true},
    {"filter", false},
    {"also_run_disabled_tests", true},
    {"repeat", false},
    {"shuffle", true},
    {"random_seed", false},
    {"fail_fast", true},
    {"color", false},
    {"brief", true},
    {"print_time", true},
    {"output", false},
    {"flagfile", false},
    {"recreate_environments_when_repeating", true},
    // IDEs pass these, which have no meaning on a device.
    {"break_on_failure", true},
    {"catch_exceptions", true},
    {"death_test_style", false},
    {"death_test_use_fork", true},
    {"install_failure_signal_handler", true},
    {"print_utf8", true},
    {"stack_trace_depth", false},
    {"stream_result_to", false},
    {"throw_on_failure", true},
    {"show_internal_stack_frames", true},
};

std::optional<std::string> variable(const std::string &name) {
  const char *value = getenv(name.c_str());
  return value ? std::optional<std::string>(value) : std::nullopt;
}

/// The last value of each flag, from the environment, the command line or a file.
class FlagValues {
public:
  explicit FlagValues(TestFlags &flags) : flags_(flags), table_(help_flags(flags.help)) {
    table_.add({{"-?", Form::Switch, "", "", set_switch(flags.help)},
                {"--gtest_help", Form::Switch, "", "", set_switch(flags.help)},
                {"--benchmark", Form::Switch, "", "", set_switch(flags.benchmarks)},
                {"--benchmark_out", Form::Equals, "", "", [&flags](const Given &given) {
                   flags.benchmarks = true;
                   flags.benchmark_output = given.value;
                   return Error::success();
                 }}});
    for (const KnownFlag &flag : k_flags)
      table_.add(Flag{"--gtest_" + flag.name.str(), flag.is_switch ? Form::Switch : Form::Equals,
                      "", "",
                      [this, &flag](const Given &given) { return set(flag.name, given.value); }});
  }

  Error read_environment() {
    if (auto only = variable("TESTBRIDGE_TEST_ONLY"))
      values_["filter"] = *only;
    if (auto file = variable("XML_OUTPUT_FILE"))
      values_["output"] = "xml:" + *file;
    if (auto fast = variable("TESTBRIDGE_TEST_RUNNER_FAIL_FAST"))
      values_["fail_fast"] = *fast;
    Error errors = Error::success();
    for (const KnownFlag &flag : k_flags)
      if (auto value = variable("GTEST_" + flag.name.upper()))
        errors = joinErrors(std::move(errors), set(flag.name, *value));
    return errors;
  }

  Error read_arguments(llvm::ArrayRef<std::string> arguments) {
    return table_.parse(arguments, [&](llvm::ArrayRef<std::string> &rest) -> Error {
      const StringRef word = rest.consume_front();
      if (word.starts_with("-") && word.ltrim('-').starts_with_insensitive("gtest"))
        return table_.unknown(word.split('=').first, "--help after the image lists them");
      if (depth_ != 0)
        return fail("'" + word + "' in a flag file is not a --gtest_ flag");
      flags_.program_arguments.emplace_back(word);
      return Error::success();
    });
  }

  bool has(StringRef name) const { return values_.contains(name); }
  std::string text(StringRef name, StringRef otherwise = "") const {
    return has(name) ? values_.lookup(name) : otherwise.str();
  }
  bool is_on(StringRef name, bool otherwise = false) const {
    return has(name) ? text(name).find_first_of("0fF") != 0 : otherwise;
  }
  Error number(StringRef name, int32_t &result) const {
    if (has(name) && StringRef(text(name)).getAsInteger(10, result))
      return fail("--gtest_" + name + " takes a 32-bit integer, not '" + printable(text(name)) +
                  "'");
    return Error::success();
  }

private:
  Error set(StringRef name, StringRef value) {
    if (name != "flagfile") {
      values_[name] = value;
      return Error::success();
    }
    if (depth_ == k_max_flag_file_depth)
      return fail("the flag file " + value + " includes itself");
    flags_.flag_files.emplace_back(value);
    Words lines;
    GRIDTEST_TRY(read_lines(value, "the flag file").moveInto(lines));
    std::erase(lines, "");
    const llvm::SaveAndRestore deeper(depth_, depth_ + 1);
    return read_arguments(lines);
  }

  TestFlags &flags_;
  FlagTable table_;
  llvm::StringMap<std::string> values_;
  int depth_ = 0;
};

bool uses_color(StringRef choice) {
  if (!choice.equals_insensitive("auto"))
    return llvm::is_contained({"yes", "true", "t", "1"}, choice.lower());
  const std::string terminal = variable("TERM").value_or("dumb");
  return isatty(STDOUT_FILENO) && terminal != "dumb" && variable("NO_COLOR").value_or("").empty();
}

Error read_output(StringRef value, TestFlags &flags) {
  if (value.empty())
    return Error::success();
  const auto [format, given] = value.split(':');
  if (format != "xml" && format != "json")
    return fail("--gtest_output takes xml or json, with an optional :PATH, not '" +
                printable(value) + "'");
  flags.output = {format == "xml" ? ReportFormat::Xml : ReportFormat::Json,
                  given.empty() ? "test_detail." + format.str() : given.str()};
  return Error::success();
}

Error read_shard(TestFlags &flags) {
  const auto total = variable("GTEST_TOTAL_SHARDS");
  const auto index = variable("GTEST_SHARD_INDEX");
  if (!total && !index)
    return Error::success();
  if (!total || !index || StringRef(*total).getAsInteger(10, flags.shards) ||
      StringRef(*index).getAsInteger(10, flags.shard) || flags.shard >= flags.shards)
    return fail("sharding needs 0 <= GTEST_SHARD_INDEX < GTEST_TOTAL_SHARDS, but they are " +
                printable(index.value_or("unset")) + " and " + printable(total.value_or("unset")));
  return Error::success();
}

/// GoogleTest takes the clock unless told otherwise. Here a run that nobody asked to vary does not.
Error read_seed(const FlagValues &settings, TestFlags &flags) {
  int32_t given = flags.shuffle ? 0 : 1;
  GRIDTEST_TRY(settings.number("random_seed", given));
  uint32_t seed = given;
  if (given == 0)
    seed = std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
  flags.seed = (seed - 1) % k_max_seed + 1;
  return Error::success();
}

} // namespace

std::string ReportPath::file_for(StringRef image) const {
  if (!is_folder())
    return path;
  const std::string stem = path + llvm::sys::path::filename(image).str();
  const char *ending = format == ReportFormat::Xml ? ".xml" : ".json";
  std::string file = stem + ending;
  for (int number = 1; llvm::sys::fs::exists(file); ++number)
    file = stem + "_" + std::to_string(number) + ending;
  return file;
}

Flag any_test_flag(Words &arguments) {
  return {"--gtest_", Form::Prefix, "", "", pass_on(arguments)};
}

Error remove_old_reports(const TestFlags &flags, Words inputs) {
  llvm::append_range(inputs, flags.flag_files);
  GRIDTEST_TRY(remove_old_report(flags.output ? flags.output->path : "", inputs));
  return remove_old_report(flags.benchmark_output, inputs);
}

Error read_test_flags(llvm::ArrayRef<std::string> arguments, TestFlags &flags) {
  FlagValues settings(flags);
  Error errors = settings.read_environment();
  errors = joinErrors(std::move(errors), settings.read_arguments(arguments));
  GRIDTEST_TRY(joinErrors(std::move(errors), read_output(settings.text("output"), flags)));

  flags.list_tests = settings.is_on("list_tests");
  flags.filter = settings.text("filter", "*");
  flags.also_run_disabled_tests = settings.is_on("also_run_disabled_tests");
  flags.shuffle = settings.is_on("shuffle");
  flags.fail_fast = settings.is_on("fail_fast");
  flags.recreate_environments = settings.is_on("recreate_environments_when_repeating");
  flags.style = {.color = uses_color(settings.text("color", "auto")),
                 .brief = settings.is_on("brief"),
                 .print_time = settings.is_on("print_time", true)};
  GRIDTEST_TRY(settings.number("repeat", flags.repeat));
  GRIDTEST_TRY(read_seed(settings, flags));
  return read_shard(flags);
}

uint32_t next_seed(uint32_t seed) { return seed % k_max_seed + 1; }

StringRef test_flag_help() {
  return R"(This program contains tests written using Google Test's interface, which run on a GPU.
These flags go after the image. Each has a default in the environment, as GTEST_FILTER.

Choosing tests:
  --gtest_list_tests                List the tests instead of running them.
  --gtest_filter=YES[-NO]           Patterns with * and ?, joined by ':'.
  --gtest_also_run_disabled_tests   Run those whose names start with DISABLED_ too.

Running them:
  --gtest_repeat=N                  Run them N times; a negative N means for ever.
  --gtest_shuffle                   Run them in a random order.
  --gtest_random_seed=N             For that order and for gridtest::Random; 0 takes the clock.
  --gtest_fail_fast                 Skip all that follows the first failure.
  --gtest_recreate_environments_when_repeating

Reports:
  --gtest_color=yes|no|auto
  --gtest_brief                     Print only failures.
  --gtest_print_time=0              Leave times out.
  --gtest_output=xml|json[:PATH]    A PATH that ends in '/' is a folder.

  --gtest_flagfile=FILE             Read more flags, one a line.

Benchmarks, which otherwise run as tests with one iteration:
  --benchmark                       Measure them too.
  --benchmark_out=FILE              The same, and write Google Benchmark's JSON.

The loader's own flags go before the image; --help there lists them.
)";
}

} // namespace gridtest::loader
