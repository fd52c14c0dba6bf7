// Runs cases through a command of the user's, such as a script around another implementation.
#include "loader/support/error.h"
#include "loader/support/io.h"
#include "runner/cases/subject.h"
#include "runner/run/pool.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"

#include <csignal>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace gridtest::runner::cases {
namespace {

using loader::fail;

/// Not 1 or 2, with which a crashed script or a mistyped flag would pass for a refusal.
constexpr int k_status_refused = 3;

class OutsideSubject final : public Subject {
public:
  OutsideSubject(std::string command, double timeout_s)
      : command_(std::move(command)), timeout_s_(timeout_s) {}

private:
  llvm::Expected<Answer> run(const Case &it) override {
    llvm::SmallString<128> folder;
    if (std::error_code code = llvm::sys::fs::createUniqueDirectory("gridtest-case", folder))
      return fail("cannot create a temporary folder: " + code.message());
    const llvm::scope_exit remove([&] { std::ignore = llvm::sys::fs::remove_directories(folder); });

    std::optional<int> status;
    int spawn_error = 0;
    printed_ = capture_output([&] { status = execute(it.path, folder.c_str(), spawn_error); });
    if (spawn_error != 0)
      return fail(llvm::Twine("cannot start /bin/sh: ") + strerror(spawn_error));
    if (loader::interrupting_signal())
      return fail("the run was interrupted");
    if (!status)
      return Answer{.faults = "The command timed out.\n"};
    if (WIFSIGNALED(*status))
      return Answer{.faults =
                        "The command died of signal " + std::to_string(WTERMSIG(*status)) + ".\n"};
    const int code = WEXITSTATUS(*status);
    if (code == 126 || code == 127)
      return fail("the shell cannot run --sut '" + command_ + "': " + printed_);
    if (code == k_status_refused)
      return refusal("", "exit status " + std::to_string(code));
    if (code != 0)
      return Answer{.faults = "The command ended with exit status " + std::to_string(code) + ".\n"};

    Answer answer;
    if (!it.description.expected_failure)
      for (const std::string &name : it.description.ofm_name)
        if (llvm::Error error = read_npy((folder + "/" + name + ".npy").str())
                                    .moveInto(answer.outputs.emplace_back()))
          return Answer{.faults =
                            "Output " + name + ": " + llvm::toString(std::move(error)) + "\n"};
    return answer;
  }

  std::string explain() override { return printed_.empty() ? "" : "It printed:\n" + printed_; }
  std::string name() const override { return "'" + command_ + "'"; }

  /// Returns the wait status, or nothing if the command had to be stopped. The paths are the
  /// shell's parameters, and so are never read as its syntax.
  std::optional<int> execute(const std::string &description, const char *folder, int &error) const {
    const std::string script = command_ + " \"$@\"";
    const char *const words[] = {"sh",   "-c",   script.c_str(), "sh", description.c_str(),
                                 folder, nullptr};
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    pid_t child = 0;
    error = posix_spawn(&child, "/bin/sh", nullptr, &attributes, const_cast<char *const *>(words),
                        environ);
    posix_spawnattr_destroy(&attributes);
    if (error != 0)
      return std::nullopt;

    const double start = loader::now();
    int status = 0;
    for (unsigned pause_us = 200; waitpid(child, &status, WNOHANG) != child;) {
      if (loader::interrupting_signal() || (timeout_s_ > 0 && loader::now() - start > timeout_s_)) {
        kill(-child, SIGKILL);
        waitpid(child, nullptr, 0);
        return std::nullopt;
      }
      usleep(pause_us = std::min(pause_us * 2, 10'000U));
    }
    return status;
  }

  std::string command_;
  double timeout_s_;
  std::string printed_;
};

} // namespace

std::unique_ptr<Subject> outside_subject(std::string command, double timeout_s) {
  return std::make_unique<OutsideSubject>(std::move(command), timeout_s);
}

} // namespace gridtest::runner::cases
