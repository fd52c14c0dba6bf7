#include "runner/run/pool.h"

#include "loader/supervisor/signals.h"
#include "loader/support/error.h"
#include "loader/worker/wire.h"

#include <csignal>
#include <fcntl.h>
#include <list>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace gridtest::runner {
namespace {

using namespace loader;

constexpr size_t k_kept_bytes = size_t{32} << 10;

struct Child {
  pid_t id = 0;
  Channel channel;
  size_t task = 0;
};

void serve_tasks(const PoolTasks &tasks, Channel channel) {
  Descriptor nothing(open("/dev/null", O_RDONLY));
  dup2(nothing.get(), STDIN_FILENO);
  WorkerProcess worker;
  while (!channel.closed()) {
    if (std::optional<std::string> task = channel.receive(3600)) {
      channel.post(tasks.run(decode<size_t>(*task), worker));
      channel.flush();
    }
  }
}

/// Returns whether it is over. An idle child must end at once: its worker holds a job slot, for
/// which another child may be waiting.
bool attend(Child &child, const PoolTasks &tasks, size_t &next) {
  if (std::optional<std::string> result = child.channel.receive(0)) {
    tasks.done(child.task, std::move(*result));
    if (next < tasks.count && !interrupting_signal()) {
      child.task = next++;
      child.channel.post(encode(child.task));
      child.channel.flush();
      return false;
    }
  } else if (child.channel.closed()) {
    tasks.done(child.task, fail("the process that ran it died"));
  } else {
    return false;
  }
  shutdown(child.channel.descriptor(), SHUT_RDWR);
  return true;
}

} // namespace

void run_pool(const PoolTasks &tasks, unsigned processes) {
  std::list<Child> busy;
  std::vector<pid_t> started;
  size_t next = 0;
  bool signal_passed_on = false;
  while (!busy.empty() || next < tasks.count) {
    while (next < tasks.count && (busy.size() < processes || interrupting_signal())) {
      Child child{.task = next++};
      llvm::Error error = interrupting_signal() ? fail("the run was interrupted before it")
                                                : fork_child(child.channel, [&](Channel channel) {
                                                    serve_tasks(tasks, std::move(channel));
                                                  }).moveInto(child.id);
      if (error) {
        tasks.done(child.task, std::move(error));
        continue;
      }
      child.channel.post(encode(child.task));
      child.channel.flush();
      started.push_back(child.id);
      busy.push_back(std::move(child));
    }
    if (interrupting_signal() && !std::exchange(signal_passed_on, true))
      for (const Child &child : busy)
        kill(child.id, interrupting_signal());
    std::vector<pollfd> sockets;
    for (const Child &child : busy)
      sockets.push_back({child.channel.descriptor(), POLLIN, 0});
    poll(sockets.data(), sockets.size(), busy.empty() ? 0 : 100);
    busy.remove_if([&](Child &child) { return attend(child, tasks, next); });
  }
  for (pid_t child : started)
    waitpid(child, nullptr, 0);
}

std::string capture_output(llvm::function_ref<void()> body) {
  Descriptor file(memfd_create("output", MFD_CLOEXEC));
  Descriptor out(dup(STDOUT_FILENO)), error(dup(STDERR_FILENO));
  dup2(file.get(), STDOUT_FILENO);
  dup2(file.get(), STDERR_FILENO);
  body();
  dup2(out.get(), STDOUT_FILENO);
  dup2(error.get(), STDERR_FILENO);

  std::string text;
  char chunk[1 << 16];
  lseek(file.get(), 0, SEEK_SET);
  for (ssize_t size = 0; (size = read(file.get(), chunk, sizeof chunk)) > 0;)
    append_bounded(text, {chunk, static_cast<size_t>(size)});
  return text;
}

void append_bounded(std::string &text, llvm::StringRef more) {
  constexpr llvm::StringRef k_gap = "\n[output left out]\n";
  text += more;
  if (text.size() > 2 * k_kept_bytes + k_gap.size())
    text.replace(k_kept_bytes, text.size() - 2 * k_kept_bytes, k_gap);
}

} // namespace gridtest::runner
