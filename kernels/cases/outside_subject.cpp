// Runs cases through a command of the user's, such as a script around another implementation.
#include "kernels/cases/subject.h"
#include "loader/support/error.h"
#include "loader/support/files.h"
#include "loader/support/shell.h"
#include "loader/support/subprocess.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

#include <sys/stat.h>
#include <sys/wait.h>

namespace gridtest::cases {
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
    const std::string folder = loader::temporary_path();
    if (mkdir(folder.c_str(), 0700) != 0)
      return loader::fail_with_errno("cannot create the temporary folder " + folder);
    const llvm::scope_exit remove([&] { std::ignore = llvm::sys::fs::remove_directories(folder); });

    // The paths are the shell's parameters, and so are never read as its syntax.
    loader::Finished finished;
    GRIDTEST_TRY(loader::run_captured({"/bin/sh", "-c", command_ + " \"$@\"", "sh",
                                       loader::as_operand(it.path), folder},
                                      timeout_s_)
                     .moveInto(finished));
    printed_ = finished.output;
    const std::optional<int> status = finished.wait_status;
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
        if (llvm::Error error =
                read_npy(folder + "/" + name + ".npy").moveInto(answer.outputs.emplace_back()))
          return Answer{.faults =
                            "Output " + name + ": " + llvm::toString(std::move(error)) + "\n"};
    return answer;
  }

  std::string explain() override { return printed_.empty() ? "" : "It printed:\n" + printed_; }
  std::string name() const override { return "'" + command_ + "'"; }

  std::string command_;
  double timeout_s_;
  std::string printed_;
};

} // namespace

std::unique_ptr<Subject> outside_subject(std::string command, double timeout_s) {
  return std::make_unique<OutsideSubject>(std::move(command), timeout_s);
}

} // namespace gridtest::cases
