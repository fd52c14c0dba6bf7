// Reads the GRIDTEST_SIM_* variables, and injects the faults that they ask for.
#include "simulator/core/driver_support.h"
#include "simulator/core/lanes.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fcntl.h>
#include <optional>
#include <sched.h>
#include <unistd.h>

namespace gridtest::simulator {
namespace {

constexpr unsigned k_max_devices = 64;
constexpr unsigned k_max_cores = 256;
constexpr unsigned k_max_default_cores = 16;

std::string_view variable(const char *name) {
  const char *value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::optional<uint64_t> to_number(std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// Chooses driver calls by name, by number, or by both.
class CallChoice {
public:
  bool parse(std::string_view text) {
    is_set_ = !text.empty();
    const size_t colon = text.find(':');
    const bool is_numbered = colon != std::string_view::npos || to_number(text);
    if (!to_number(text))
      name_ = text.substr(0, colon);
    if (is_numbered)
      number_ = to_number(text.substr(colon + 1)).value_or(0);
    return !is_numbered || number_ != 0;
  }

  bool chooses(std::string_view name, CallKind kind) {
    const bool matches =
        name_.empty() || name_ == name || (name_ == "teardown" && kind == CallKind::Teardown);
    return is_set_ && matches && (number_ == 0 || ++seen_ == number_);
  }

private:
  bool is_set_ = false;
  std::string name_;
  uint64_t number_ = 0;
  std::atomic<uint64_t> seen_ = 0;
};

struct Variables {
  Environment environment;
  CallChoice failing;
  CallChoice hanging;
  int trace = -1;

  Variables() {
    cpu_set_t usable;
    if (sched_getaffinity(0, sizeof usable, &usable) == 0)
      environment.cores = std::min<unsigned>(CPU_COUNT(&usable), k_max_default_cores);
    read_number("GRIDTEST_SIM_CORES", 1, k_max_cores, environment.cores);
    read_number("GRIDTEST_SIM_DEVICES", 0, k_max_devices, environment.devices);
    read_number("GRIDTEST_SIM_FAULT_DELAY", 0, 60'000, environment.fault_delay_ms);
    read_number("GRIDTEST_SIM_FUSE_AFTER", 0, 1U << 30, environment.fuse_after);
    unsigned checker_mebibytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2 >> 20;
    read_number("GRIDTEST_SIM_CHECK_MEMORY", 1, 1U << 30, checker_mebibytes);
    environment.checker_bytes = uint64_t{checker_mebibytes} << 20;
    environment.processor = variable("GRIDTEST_SIM_PROCESSOR");
    environment.is_host_program = variable("GRIDTEST_SIM_HOST_PROGRAM") == "1";
    read_choice("GRIDTEST_SIM_FAIL", failing);
    read_choice("GRIDTEST_SIM_HANG", hanging);

    const std::string_view timing = variable("GRIDTEST_SIM_LAUNCH");
    if (timing == "blocking")
      environment.launch_timing = LaunchTiming::Blocking;
    else if (timing == "late")
      environment.launch_timing = LaunchTiming::Late;
    else if (timing == "serial")
      environment.launch_timing = LaunchTiming::Serial;
    else if (!timing.empty())
      refuse("GRIDTEST_SIM_LAUNCH", "'blocking', 'late' or 'serial'");

    const std::string path(variable("GRIDTEST_SIM_TRACE"));
    if (!path.empty())
      trace = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (!path.empty() && trace < 0)
      refuse("GRIDTEST_SIM_TRACE", "a file that can be written");
  }

  void refuse(const char *name, const std::string &wanted) {
    environment.error = name + (" is '" + std::string(variable(name))) + "', but must be " + wanted;
  }

  void read_number(const char *name, unsigned least, unsigned most, unsigned &number) {
    const std::optional<uint64_t> value = to_number(variable(name));
    if (value && *value >= least && *value <= most)
      number = *value;
    else if (!variable(name).empty())
      refuse(name, "a number from " + std::to_string(least) + " to " + std::to_string(most));
  }

  void read_choice(const char *name, CallChoice &choice) {
    if (!choice.parse(variable(name)))
      refuse(name, "N, NAME, NAME:N or 'teardown', counting from 1");
  }
};

Variables &variables() {
  static Variables &the_variables = *new Variables;
  return the_variables;
}

} // namespace

const Environment &environment() { return variables().environment; }

bool enter_call(const char *name, CallKind kind) {
  Variables &all = variables();
  const bool fails = all.failing.chooses(name, kind);
  const bool hangs = all.hanging.chooses(name, kind);
  if (all.trace >= 0) {
    const std::string line = name + std::string(hangs ? " hangs\n" : fails ? " failed\n" : "\n");
    std::ignore = write(all.trace, line.data(), line.size());
  }
  if (hangs)
    for (;;)
      pause();
  return fails;
}

bool host_has_vectors() {
  static const bool k_has_vectors = [] {
    if (variable("GRIDTEST_SIM_VECTORS") == "0")
      return false;
#if defined(__x86_64__)
    __builtin_cpu_init();
    return __builtin_cpu_supports("x86-64-v3") != 0;
#else
    return true;
#endif
  }();
  return k_has_vectors;
}

} // namespace gridtest::simulator
