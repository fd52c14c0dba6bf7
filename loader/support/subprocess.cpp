#include "loader/support/subprocess.h"

#include "loader/support/error.h"
#include "loader/support/io.h"
#include "loader/support/signals.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace gridtest::loader {
namespace {

llvm::Expected<pid_t> spawn(llvm::ArrayRef<std::string> words, int output) {
  const std::vector<char *> pointers = pointers_to(words);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int error =
      posix_spawn(&child, pointers[0], &actions, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    return fail("cannot start " + words[0] + ": " + std::strerror(error));
  return child;
}

bool take_output(int pipe, std::string &output) {
  const std::string chunk = drain(pipe);
  append_bounded(output, chunk);
  return !chunk.empty();
}

} // namespace

std::string drain(int pipe) {
  int size = 0;
  ioctl(pipe, FIONREAD, &size);
  std::string chunk(size, '\0');
  chunk.resize(size == 0 ? 0 : std::max<ssize_t>(read(pipe, chunk.data(), size), 0));
  return chunk;
}

std::vector<char *> pointers_to(llvm::ArrayRef<std::string> words) {
  std::vector<char *> pointers;
  for (const std::string &word : words)
    pointers.push_back(const_cast<char *>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::string ending_text(int wait_status) {
  if (WIFSIGNALED(wait_status))
    return "was killed by signal " + std::to_string(WTERMSIG(wait_status)) + " (" +
           strsignal(WTERMSIG(wait_status)) + ")";
  return "exited with status " + std::to_string(WEXITSTATUS(wait_status));
}

llvm::Expected<Finished> run_captured(llvm::ArrayRef<std::string> words, double timeout_s) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    return fail_with_errno("cannot make a pipe");
  const Descriptor reader(ends[0]);
  pid_t child = 0;
  GRIDTEST_TRY(spawn(words, Descriptor(ends[1]).get()).moveInto(child));

  Finished finished;
  const double start = now();
  int status = 0;
  for (unsigned pause_us = 50; waitpid(child, &status, WNOHANG) != child;) {
    if (interrupting_signal() || (timeout_s > 0 && now() - start > timeout_s)) {
      kill(-child, SIGKILL);
      waitpid(child, nullptr, 0);
      return finished;
    }
    // Once the pipe is closed there is nothing to wait on, and the end is usually near.
    if (pollfd request{reader.get(), POLLIN, 0};
        poll(&request, 1, 20) > 0 && !take_output(reader.get(), finished.output))
      usleep(pause_us = std::min(pause_us * 2, 10'000U));
  }
  take_output(reader.get(), finished.output);
  finished.wait_status = status;
  return finished;
}

} // namespace gridtest::loader
