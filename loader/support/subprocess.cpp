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
  std::vector<char *> pointers;
  for (const std::string &word : words)
    pointers.push_back(const_cast<char *>(word.c_str()));
  pointers.push_back(nullptr);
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

/// Takes what is in the pipe now, and no more: a process that is left behind may hold it open.
bool drain(int pipe, std::string &output) {
  int size = 0;
  ioctl(pipe, FIONREAD, &size);
  std::string chunk(size, '\0');
  if (size == 0 || read(pipe, chunk.data(), size) != size)
    return false;
  append_bounded(output, chunk);
  return true;
}

} // namespace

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
        poll(&request, 1, 20) > 0 && !drain(reader.get(), finished.output))
      usleep(pause_us = std::min(pause_us * 2, 10'000U));
  }
  drain(reader.get(), finished.output);
  finished.wait_status = status;
  return finished;
}

} // namespace gridtest::loader
