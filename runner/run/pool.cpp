#include "runner/run/pool.h"

#include "loader/support/error.h"
#include "loader/support/signals.h"
#include "loader/worker/wire.h"

#include <csignal>
#include <fcntl.h>
#include <list>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace gridtest::runner {
namespace {

using namespace loader;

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
bool collect(Child &child, const PoolTasks &tasks, size_t &next) {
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
    busy.remove_if([&](Child &child) { return collect(child, tasks, next); });
  }
  for (pid_t child : started)
    waitpid(child, nullptr, 0);
}

void build_in_pool(size_t count, unsigned processes,
                   const std::function<llvm::Expected<ImageFile>(size_t)> &build,
                   const std::function<void(size_t, llvm::Expected<ImageFile>)> &done) {
  run_pool({count,
            [&](size_t task, WorkerProcess & /*worker*/) {
              llvm::Expected<ImageFile> image = build(task);
              return image ? '+' + encode(*image) : '-' + toString(image.takeError());
            },
            [&](size_t task, llvm::Expected<std::string> bytes) {
              if (!bytes || bytes->starts_with('-'))
                return done(task, bytes ? fail(bytes->substr(1)) : bytes.takeError());
              done(task, decode<ImageFile>(bytes->substr(1)));
            }},
           processes);
}

} // namespace gridtest::runner
