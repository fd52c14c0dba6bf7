#include "loader/supervisor/worker_process.h"

#include "loader/support/error.h"
#include "loader/support/subprocess.h"
#include "loader/worker/worker.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace gridtest::loader {
namespace {

constexpr double k_teardown_s = 2;

} // namespace

llvm::Expected<pid_t> fork_child(Channel &channel, llvm::function_ref<void(Channel)> body) {
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
    return fail_with_errno("cannot make a socket for a new process");
  Descriptor ours(sockets[0]), theirs(sockets[1]);
  pid_t parent = getpid();
  pid_t child = fork();
  if (child < 0)
    return fail_with_errno("cannot start a new process");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent) {
      ours = {};
      body(Channel(std::move(theirs)));
    }
    _exit(k_status_cannot_run);
  }
  channel = Channel(std::move(ours));
  return child;
}

llvm::Error WorkerProcess::spawn(const Image *image, std::string purpose) {
  stop();
  purpose_ = std::move(purpose);
  return fork_child(channel_, [&](Channel channel) { run_worker(std::move(channel), image); })
      .moveInto(id_);
}

void WorkerProcess::abandon_launch() {
  if (alive())
    ::kill(id_, k_abandon_signal);
}

/// Never without limit: a process that is stuck in a driver may outlast even SIGKILL.
std::optional<int> WorkerProcess::wait(double seconds) {
  for (double start = now();;) {
    int status = 0;
    if (waitpid(id_, &status, WNOHANG) != 0) {
      id_ = 0;
      return status;
    }
    double waited = now() - start;
    if (waited > seconds)
      return std::nullopt;
    std::this_thread::sleep_for(std::chrono::duration<double>(std::clamp(waited / 8, 5e-5, 0.01)));
  }
}

void WorkerProcess::stop() {
  if (!alive())
    return;
  shutdown(channel_.descriptor(), SHUT_RDWR);
  wait(k_teardown_s);
  kill();
}

void WorkerProcess::kill() {
  if (alive()) {
    ::kill(id_, SIGKILL);
    wait(k_teardown_s);
  }
  id_ = 0;
  channel_ = {};
}

std::string WorkerProcess::reap() {
  std::optional<int> status = alive() ? wait(k_teardown_s) : std::nullopt;
  kill();
  return status ? ending_text(*status) : "stopped answering";
}

} // namespace gridtest::loader
