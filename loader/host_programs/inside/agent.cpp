// Joins a simulator that a program has loaded to the program's supervisor.
#include "loader/host_programs/inside/agent.h"

#include "gridtest/protocol/simulator.h"
#include "loader/host_programs/inside/supervisor_link.h"

#include <atomic>
#include <csignal>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

namespace gridtest::loader {
namespace {

std::atomic<const protocol::Simulator *> simulators[2]; ///< CUDA's and HSA's.
std::atomic<pid_t> attached_process;
char *host_lines_path;

template <class Action> void for_each_simulator(Action action) {
  for (const protocol::Simulator *simulator : simulators)
    if (simulator != nullptr)
      action(*simulator);
}

void pass_on(const protocol::Finding *finding) {
  if (!ask_supervisor(MessageKind::Finding,
                      {std::to_string(static_cast<unsigned>(finding->kind)),
                       std::to_string(finding->line), finding->file, finding->text}))
    refuse_program("cannot reach gridtest to report this: " + std::string(finding->text));
}

void *watch(void *) {
  if (ask_supervisor(MessageKind::Watch)) {
    for_each_simulator([](const protocol::Simulator &one) { one.sample_positions(); });
    ask_supervisor(MessageKind::Sampled);
  }
  return nullptr;
}

/// The thread takes none of the program's signals.
void start_watching() {
  sigset_t all, programs;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &programs);
  if (pthread_t thread; pthread_create(&thread, nullptr, watch, nullptr) == 0)
    pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &programs, nullptr);
}

void add_loaded_files(Texts &texts) {
  dl_iterate_phdr(
      [](dl_phdr_info *library, size_t, void *to) {
        if (char *path =
                realpath(*library->dlpi_name ? library->dlpi_name : "/proc/self/exe", {})) {
          static_cast<Texts *>(to)->emplace_back(path);
          std::free(path);
        }
        return 0;
      },
      &texts);
}

/// HIP's runtime has shut down by now, and has waited for its own work.
void end_program(int /*status*/, void *) {
  const bool is_sound = finish_cuda_work().empty();
  // What a forked child finds allocated is its parent's.
  if (is_sound && getpid() == attached_process &&
      !ask_supervisor(MessageKind::Exiting).value_or(Texts()).empty())
    mark_scopes(false);
}

/// A handler that is added during `exit` runs after the one that is running, which is the one that
/// calls every library's destructors. So it comes after all of them, whatever their order.
[[gnu::destructor]] void end_program_last() {
  if (attached_process == 0)
    return;
  // Under an auditor, loading a library at that point wipes the C library's thread-local storage.
  // So the simulator's reader of source lines, which a finding would load, is loaded now.
  if (host_lines_path != nullptr)
    dlopen(host_lines_path, RTLD_NOW | RTLD_LOCAL);
  on_exit(end_program, nullptr);
}

void attach(const char *path) {
  void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  const auto entry =
      reinterpret_cast<protocol::SimulatorEntry>(dlsym(library, protocol::k_simulator_entry));
  const protocol::Simulator *simulator = entry ? entry(protocol::k_simulator_version) : nullptr;
  if (simulator == nullptr)
    refuse_program("has loaded " + std::string(path) + ", which is of another Gridtest release");
  const bool is_cuda = dlsym(library, "cuInit") != nullptr;

  Texts request = {is_cuda ? "cuda" : "hsa"};
  add_loaded_files(request);
  const std::optional<Texts> answer = ask_supervisor(MessageKind::Attach, request);
  if (!answer)
    refuse_program("cannot reach the gridtest command that started it; wait for every process "
                   "that uses the GPU before the program ends");
  if (answer->size() != static_cast<size_t>(Attached::Count))
    end_refused();
  const auto field = [&](Attached which) { return (*answer)[static_cast<size_t>(which)].c_str(); };

  for (const auto &[key, which] : {std::pair{"processor", Attached::Processor},
                                   {"check", Attached::Check},
                                   {"suppress", Attached::Suppressions},
                                   {"counts", Attached::Counts},
                                   {"schedule-seed", Attached::ScheduleSeed}})
    if (const char *why = *field(which) ? simulator->configure(key, field(which)) : nullptr)
      refuse_program("cannot be simulated: " + std::string(why));
  const std::string folder(path, std::string_view(path).rfind('/') + 1);
  host_lines_path = realpath((folder + "libgridtest-host-lines.so").c_str(), nullptr);
  simulator->forward_findings(pass_on);
  simulator->mark_scope(*field(Attached::IsChecked) != '\0');
  simulators[is_cuda ? 0 : 1] = simulator;
  if (attached_process.exchange(getpid()) != getpid() && *field(Attached::IsWatched))
    start_watching();
}

} // namespace

void mark_scopes(bool checked) {
  for_each_simulator([&](const protocol::Simulator &one) { one.mark_scope(checked); });
}

} // namespace gridtest::loader

extern "C" [[gnu::visibility("default")]] void gridtest_attach(const char *simulator) {
  gridtest::loader::attach(simulator);
}
