// The program has this command's stdin, stdout, stderr and signals, and gives it its status. The
// command adds the findings, on stderr, and a status of its own where they call for one.
#include "runner/exec.h"

#include "loader/coverage.h"
#include "loader/host_programs/simulation.h"
#include "loader/options.h"
#include "loader/reporters/results.h"
#include "loader/support/subprocess.h"

#include "llvm/Support/Program.h"

#include <cmath>
#include <csignal>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace gridtest::runner {
namespace {

using namespace loader;
using protocol::FindingKind;

constexpr char k_exec_help[] =
    "Usage: gridtest exec [flags] PROGRAM [arguments]\n\n"
    "Runs a CUDA or HIP program, or a script that starts some, with the simulator in place of the\n"
    "GPU. The status is the program's, but 1 for a finding that it has ignored, 124 for a "
    "timeout,\n"
    "and 125 for what cannot be simulated.\n\n";

struct ExecRequest {
  Options options;
  std::string processor;
  llvm::ArrayRef<std::string> command;
};

llvm::Expected<FlagTable> exec_flags(ExecRequest &request) {
  const FlagTable loaders(loader_flags(request.options));
  std::vector<Flag> flags;
  for (const auto &[name, help] :
       {std::pair{"--check", ""},
        {"--suppress", ""},
        {"--coverage", "Report the lines of the kernels that ran"},
        {"--coverage-threshold", ""},
        {"--coverage-add", ""},
        {"--schedule-seed", ""},
        {"--timeout", "For the whole program; shows where its threads are (none)"}}) {
    flags.push_back(*loaders.find(name));
    if (*help)
      flags.back().help = help;
  }
  GRIDTEST_TRY(read_environment(flags));
  FlagTable table({{"--arch", Form::Value, "NAME",
                    "The processor to simulate (the newest that the program has code for)",
                    set_text(request.processor)}});
  table.add(flags);
  table.add(help_flags(request.options.help));
  return table;
}

/// As a shell would, but for looking in the current folder last.
std::string find_program(const std::string &name) {
  if (llvm::StringRef(name).contains('/'))
    return name;
  const llvm::ErrorOr<std::string> found = llvm::sys::findProgramByName(name);
  return found ? *found : "./" + name;
}

volatile std::sig_atomic_t program_id;

/// What a terminal sends reaches the program by itself.
void pass_signals_to(pid_t program) {
  program_id = program;
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  action.sa_sigaction = [](int number, siginfo_t *from, void *) {
    if (program_id != 0 && from->si_pid != program_id &&
        (from->si_code != SI_KERNEL || number == SIGHUP || number == SIGALRM))
      kill(program_id, number);
  };
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM})
    sigaction(number, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
}

/// So that the caller sees what it would have seen of the program. Leaves no second core file.
int die_of(int signal) {
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  return 128 + signal;
}

class Execution final : HostListener {
public:
  explicit Execution(const ExecRequest &request)
      : coverage_(request.options.coverage), limit_s_(request.options.timeout_s.value_or(0)),
        simulation_{request.processor,
                    request.options.check,
                    request.options.suppressions,
                    counts_prefix(request.options.coverage),
                    request.options.schedule_seed,
                    limit_s_ > 0},
        command_{.path = find_program(request.command.front()), .words = request.command} {}

  llvm::Expected<int> run() {
    std::signal(SIGCHLD, SIG_DFL); // If it were ignored, the program could not be waited for.
    ProgramCode code;
    GRIDTEST_TRY(ProgramCode::of_program(command_.path).moveInto(code));
    GRIDTEST_TRY(simulation_.prepare(code, command_));
    HostProcess process(*this);
    GRIDTEST_TRY(process.start(command_));
    pass_signals_to(process.id());
    const double deadline = limit_s_ > 0 ? now() + limit_s_ : INFINITY;
    while (!process.wait_status() && now() < deadline)
      process.serve(deadline - now());
    const std::optional<int> ending = process.wait_status();
    program_id = 0;
    if (ending)
      return status(*ending);
    process.sample_positions();
    process.kill();
    print_note(name() + " timed out after " + seconds_text(limit_s_));
    return with_coverage(is_unsupported_ ? k_status_cannot_run : k_status_timed_out);
  }

private:
  const std::string &name() const { return command_.words.front(); }

  Texts on_message(const Message &message) override {
    return simulation_.answer(message, [&](const Finding &finding) {
      if (finding.kind == FindingKind::Suppressed) {
        ++suppressed_;
        return;
      }
      const bool is_unsupported = finding.kind == FindingKind::Unsupported;
      is_unsupported_ |= is_unsupported;
      findings_ += finding.kind == FindingKind::Position ? 0 : 1;
      llvm::consumeError(write_all(
          STDERR_FILENO,
          (is_unsupported ? program_invocation_short_name + std::string(": error: ") : "") +
              finding.shown(),
          "stderr"));
    });
  }

  llvm::Expected<int> with_coverage(int status) const {
    return report_coverage(coverage_, status, OutputStream::Error);
  }

  llvm::Expected<int> status(int ending) const {
    if (is_unsupported_)
      return k_status_cannot_run;
    if (suppressed_ != 0)
      print_note(suppressed_text(suppressed_));
    if (findings_ != 0)
      print_note("the simulator made " + llvm::Twine(findings_) +
                 (findings_ == 1 ? " finding in " : " findings in ") + name() + ", which " +
                 ending_text(ending));
    if (WIFSIGNALED(ending)) {
      status_of(with_coverage(k_status_crashed));
      return die_of(WTERMSIG(ending));
    }
    return with_coverage(WEXITSTATUS(ending) == 0 && findings_ != 0 ? k_status_failed
                                                                    : WEXITSTATUS(ending));
  }

  CoverageOptions coverage_;
  double limit_s_;
  Simulation simulation_;
  HostCommand command_;
  uint64_t findings_ = 0;
  uint64_t suppressed_ = 0;
  bool is_unsupported_ = false;
};

} // namespace

llvm::Expected<int> run_exec(llvm::ArrayRef<std::string> words) {
  ExecRequest request;
  FlagTable table;
  GRIDTEST_TRY(exec_flags(request).moveInto(table));
  GRIDTEST_TRY(table.parse(words, [&](llvm::ArrayRef<std::string> &rest) -> llvm::Error {
    request.command = std::exchange(rest, {});
    if (request.command.front() == "--")
      request.command = request.command.drop_front();
    else if (request.command.front().starts_with("-"))
      return table.unknown(request.command.front(), "the program's own flags go after its name");
    return llvm::Error::success();
  }));
  if (request.options.help)
    return say(k_exec_help + table.help());
  if (request.command.empty() || request.command.front().empty())
    return fail("no program was named; give [flags] PROGRAM [arguments], or see --help");
  GRIDTEST_TRY(begin_coverage(request.options.coverage));
  return Execution(request).run();
}

} // namespace gridtest::runner
