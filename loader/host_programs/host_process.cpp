// The program stays in this process's group, so that it may use the terminal. To find what it has
// started all the same, this process adopts its orphans.
#include "loader/host_programs/host_process.h"

#include "loader/host_programs/device_nodes.h"
#include "loader/support/subprocess.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cmath>
#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

namespace gridtest::loader {
namespace {

/// A simulator takes up to two seconds to gather positions.
constexpr double k_sampling_s = 5;
/// A process that is stuck in a driver may outlast even SIGKILL.
constexpr double k_dying_s = 5;

std::vector<pid_t> own_children() {
  std::vector<pid_t> children;
  if (const auto list = llvm::MemoryBuffer::getFileAsStream("/proc/thread-self/children"))
    for (const llvm::StringRef word : llvm::split((*list)->getBuffer(), ' '))
      if (pid_t child = 0; !word.getAsInteger(10, child))
        children.push_back(child);
  return children;
}

llvm::Error make_pipe(Descriptor &reader, Descriptor &writer) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    return fail_with_errno("cannot make a pipe");
  reader = Descriptor(ends[0]);
  writer = Descriptor(ends[1]);
  return llvm::Error::success();
}

/// In the child. Returns only if it fails.
void become(const HostCommand &command, const Descriptor &output, const Descriptor &rules) {
  for (const auto &[name, value] : command.variables)
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  if (output) {
    dup2(output.get(), STDOUT_FILENO);
    dup2(output.get(), STDERR_FILENO);
    for (const int number : {SIGPIPE, SIGXFSZ}) // See `catch_signals`.
      std::signal(number, SIG_DFL);
  }
  if (submit_to(rules))
    execv(command.path.c_str(), pointers_to(command.words).data());
}

llvm::Error cannot_start(const std::string &path, int error) {
  if (error == ENOEXEC)
    return fail(path + " is not a program for this machine, nor a script that starts with #!");
  if (error == ENOENT)
    return fail(path + " names an interpreter that does not exist");
  return fail("cannot start " + path + ": " + std::strerror(error));
}

} // namespace

void HostCommand::prepend(const std::string &variable, const std::string &item) {
  const llvm::StringRef inherited = std::getenv(variable.c_str());
  std::optional<std::string> &list = variables.try_emplace(variable, inherited).first->second;
  list = item + (list.value_or("").empty() ? "" : ":" + *list);
}

HostProcess::~HostProcess() {
  if (id_ != 0 && !wait_status_)
    kill();
}

llvm::Error HostProcess::listen(HostCommand &command) {
  uint64_t random = 0;
  std::ignore = getrandom(&random, sizeof random, 0);
  const std::string name = "gridtest-" + std::to_string(getpid()) + "-" + llvm::utohexstr(random);
  const SocketAddress address(name);
  socket_ = Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (bind(socket_.get(), address.get(), address.size) != 0 ||
      ::listen(socket_.get(), SOMAXCONN) != 0)
    return fail_with_errno("cannot make a socket for " + command.path);
  command.variables[k_supervisor_variable] = name;
  return llvm::Error::success();
}

llvm::Error HostProcess::start(HostCommand command) {
  GRIDTEST_TRY(listen(command));
  Descriptor output, failure, failure_writer;
  if (command.is_captured)
    GRIDTEST_TRY(make_pipe(output_, output));
  GRIDTEST_TRY(make_pipe(failure, failure_writer));
  const Descriptor rules = command.hides_gpus ? rules_against_gpus() : Descriptor();
  strangers_ = own_children();
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  const pid_t parent = getpid(), child = fork();
  if (child < 0)
    return fail_with_errno("cannot start a new process");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent)
      become(command, output, rules);
    std::ignore = write(failure_writer.get(), &errno, sizeof errno);
    _exit(k_status_cannot_run);
  }
  id_ = child;
  constexpr long k_pidfd_open = 434; // The headers of an older system lack it.
  ending_ = Descriptor(syscall(k_pidfd_open, id_, 0));
  failure_writer = {};
  int error = 0;
  while (read(failure.get(), &error, sizeof error) < 0 && errno == EINTR)
    continue;
  return error == 0 ? llvm::Error::success() : cannot_start(command.path, error);
}

/// Any user of the machine can connect, and only this one's processes are heard.
void HostProcess::accept_all() {
  while (Descriptor socket{accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
        peer.uid == geteuid())
      connections_.push_back({Channel(std::move(socket)), peer.pid});
  }
}

void HostProcess::take_output() {
  if (const std::string text = output_ ? drain(output_.get()) : ""; !text.empty())
    listener_.on_output(text);
}

bool HostProcess::attend(Connection &connection) {
  const std::optional<std::string> bytes = is_held_ ? std::nullopt : connection.channel.receive(0);
  if (!bytes || bytes->empty())
    return connection.channel.closed();
  const Message message{static_cast<MessageKind>(bytes->front()), split_texts(bytes->substr(1)),
                        connection.sender};
  if (message.kind == MessageKind::Watch) {
    connection.is_watcher = true;
    return false;
  }
  if (message.kind == MessageKind::Sampled && samples_awaited_ != 0)
    --samples_awaited_;
  take_output();
  const Texts answer = listener_.on_message(message);
  if (is_held_)
    return false;
  connection.channel.post(join_texts(answer));
  connection.channel.flush();
  return true;
}

/// Orphans too, of which a long script may leave many.
void HostProcess::reap() {
  if (int status = 0; !wait_status_ && waitpid(id_, &status, WNOHANG) == id_)
    wait_status_ = status;
  siginfo_t ended{};
  while (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid != 0 &&
         ended.si_pid != id_ && !llvm::is_contained(strangers_, ended.si_pid))
    waitpid(std::exchange(ended.si_pid, 0), nullptr, 0);
}

void HostProcess::serve(double seconds) {
  std::vector<pollfd> requests = {
      {output_.get(), POLLIN, 0}, {socket_.get(), POLLIN, 0}, {ending_.get(), POLLIN, 0}};
  for (const Connection &connection : connections_)
    requests.push_back({connection.channel.descriptor(), POLLIN, 0});
  // A kernel before Linux 5.3 has no descriptor for a process's end.
  const double longest_s = ending_ ? 0.1 : 0.002;
  poll(requests.data(), requests.size(), std::ceil(std::clamp(seconds, 0.0, longest_s) * 1000));
  reap();
  take_output();
  if (requests.front().revents & POLLHUP)
    output_ = {};
  accept_all();
  connections_.remove_if([&](Connection &connection) { return attend(connection); });
}

void HostProcess::sample_positions() {
  samples_awaited_ = connections_.remove_if([](Connection &connection) {
    if (connection.is_watcher)
      connection.channel.post("");
    return connection.is_watcher && connection.channel.flush();
  });
  for (const double end = now() + k_sampling_s;
       samples_awaited_ != 0 && !wait_status_ && !is_held_ && now() < end;)
    serve(end - now());
}

/// Each that dies leaves its own children to this process.
void HostProcess::kill() {
  for (const double end = now() + k_dying_s; now() < end; usleep(200)) {
    reap();
    std::vector<pid_t> children = own_children();
    std::erase_if(children, [&](pid_t child) { return llvm::is_contained(strangers_, child); });
    if (!wait_status_)
      children.push_back(id_);
    if (children.empty())
      break;
    for (const pid_t child : children)
      if (::kill(child, SIGKILL) == 0 && child != id_)
        waitpid(child, nullptr, WNOHANG);
  }
  wait_status_ = wait_status_.value_or(SIGKILL);
  take_output();
}

} // namespace gridtest::loader
