#include "simulator/extension/extension.h"

#include "simulator/checkers/checkers.h"
#include "simulator/core/driver_support.h"

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

namespace gridtest::simulator {
namespace {

std::atomic<ProcessorCheck> processor_check;

std::string apply(Settings &settings, std::string_view key, std::string_view value) {
  if (key == "processor" || key == "try-processor") {
    std::string refusal = processor_check.load()(value);
    if (!refusal.empty() || key != "processor")
      return refusal;
    settings.processor = value;
    return environment().error; // The driver would fail to start, with no more than a number.
  }
  if (key == "check")
    return make_checkers(value, settings.checkers);
  if (key == "suppress")
    return set_suppressions(value);
  if (key == "counts") {
    settings.counts_prefix = value;
    return "";
  }
  if (key == "traffic") {
    settings.traffic = value.empty() ? nullptr : make_traffic_counter();
    return "";
  }
  if (key != "schedule-seed")
    return "the simulator has no option '" + std::string(key) + "'";
  if (value.empty()) {
    settings.schedule_seed.reset();
    return "";
  }
  uint64_t seed = 0;
  const auto [end, error] = std::from_chars(value.begin(), value.end(), seed);
  if (error != std::errc() || end != value.end())
    return "the schedule seed '" + std::string(value) + "' is not a number from 0 to 2^64 - 1";
  settings.schedule_seed = seed;
  return "";
}

const char *configure(const char *key, const char *value) {
  thread_local std::string refusal;
  const std::lock_guard lock(machine().settings_mutex);
  refusal = apply(machine().settings, key, value);
  return refusal.empty() ? nullptr : refusal.c_str();
}

void mark_scope(bool checked) {
  for (const auto &observer : machine().copy_settings().checkers)
    observer->scope_changed(checked);
  machine().findings.begin_scope();
}

void sample_positions() {
  Sampling &sampling = machine().sampling;
  std::unique_lock lock(sampling.mutex);
  sampling.positions = {};
  sampling.answers = 0;
  ++sampling.request;
  sampling.changed.wait_for(lock, std::chrono::seconds(2), [&] {
    return !sampling.is_running || (sampling.answers != 0 && sampling.answers >= sampling.workers);
  });
  for (Finding &finding : sampling.positions.findings())
    machine().findings.add(std::move(finding));
  sampling.positions = {};
}

void take_findings(void (*receive)(void *, const protocol::Finding *), void *context) {
  for (const Finding &finding : machine().findings.take()) {
    const protocol::Finding view = finding.view();
    receive(context, &view);
  }
}

void read_counters(protocol::Counters *all, protocol::Counters *overlapped) {
  const auto read = [](const Counts &counts) -> protocol::Counters {
    return {counts.warp_instructions, counts.thread_instructions, counts.bytes_loaded,
            counts.bytes_stored,      counts.shared_requests,     counts.bank_conflicts,
            counts.global_requests,   counts.global_sectors};
  };
  *all = read(machine().totals.all);
  *overlapped = read(machine().totals.guests);
}

void forward_findings(void (*receive)(const protocol::Finding *)) {
  machine().findings.forward_to(receive);
}

bool read_memory(void *to, uint64_t address, uint64_t size) {
  return machine().memory.read(to, address, size);
}

/// Without its agent a program's findings would be lost, so it must not run.
[[gnu::constructor]] void load_agent() {
  const char *path = std::getenv(protocol::k_agent_variable);
  if (path == nullptr)
    return;
  void *agent = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void *entry = agent != nullptr ? dlsym(agent, protocol::k_agent_entry) : nullptr;
  Dl_info self;
  if (entry == nullptr || dladdr(&processor_check, &self) == 0) {
    std::fprintf(stderr, "gridtest: error: cannot load the simulator's agent: %s\n", dlerror());
    std::_Exit(125);
  }
  reinterpret_cast<protocol::AgentEntry>(entry)(self.dli_fname);
}

} // namespace

const protocol::Simulator *extension_table(uint32_t version, ProcessorCheck check) {
  static constexpr protocol::Simulator k_table{protocol::k_simulator_version,
                                               configure,
                                               mark_scope,
                                               sample_positions,
                                               take_findings,
                                               read_counters,
                                               forward_findings,
                                               read_memory};
  processor_check = check;
  return version == protocol::k_simulator_version ? &k_table : nullptr;
}

} // namespace gridtest::simulator
