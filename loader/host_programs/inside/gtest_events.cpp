// Follows the tests of an unchanged GoogleTest program, however it is linked.
//
// With `--gtest_stream_result_to`, GoogleTest resolves a host, connects to it, and writes a line at
// each event, from the test's own thread. These three calls are intercepted for one made-up host.
// That gives a place to wait for the device before the next test begins, and a path for results
// that no output shares. All other calls pass through.
#include "loader/host_programs/inside/agent.h"
#include "loader/host_programs/inside/supervisor_link.h"

#include <atomic>
#include <dlfcn.h>
#include <netdb.h>
#include <sys/stat.h>
#include <utility>

namespace gridtest::loader {
namespace {

std::atomic<int> event_socket = -1;
ino_t event_socket_node; ///< The program may close the socket, and use its number again.
pid_t testing_process;
bool is_in_test = false;

/// Of the address that is given for the made-up host.
constexpr sa_family_t k_no_family = 0x6774;

template <auto &ours> auto next_definition(const char *name) {
  static std::atomic<void *> next;
  if (next == nullptr)
    next = dlsym(RTLD_NEXT, name);
  return reinterpret_cast<decltype(&ours)>(next.load());
}

ino_t node_of(int descriptor) {
  struct stat status = {};
  return fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

/// In one block, as the C library's `freeaddrinfo` expects.
addrinfo *made_up_address() {
  struct Block {
    addrinfo info;
    sockaddr address;
  };
  auto *block = static_cast<Block *>(std::malloc(sizeof(Block)));
  if (block == nullptr)
    return nullptr;
  *block = {{.ai_family = AF_UNIX,
             .ai_socktype = SOCK_STREAM | SOCK_CLOEXEC,
             .ai_addrlen = sizeof(sockaddr),
             .ai_addr = &block->address},
            {.sa_family = k_no_family}};
  return &block->info;
}

void pass_event_on(std::string_view line) {
  // A forked child that returns into GoogleTest must not answer for the tests that follow.
  if (getpid() != testing_process || !line.starts_with("event="))
    return;
  std::string damage;
  if (!line.starts_with("event=TestPartResult")) {
    damage = finish_cuda_work();
    if (damage.empty())
      damage = finish_hip_work();
    // What a poisoned context could not free is no leak.
    const bool starts_test = line.starts_with("event=TestStart");
    if (damage.empty() && std::exchange(is_in_test, starts_test) != starts_test)
      mark_scopes(starts_test);
  }
  std::fflush(stdout);
  if (!ask_supervisor(MessageKind::TestEvent, {std::string(line), damage}))
    refuse_program("cannot reach gridtest to report its tests");
}

/// Before a signal handler can be the first to write.
[[gnu::constructor]] void prepare() {
  next_definition<write>("write");
  supervisor_address();
}

} // namespace
} // namespace gridtest::loader

using namespace gridtest::loader;

extern "C" {

[[gnu::visibility("default")]] int getaddrinfo(const char *host, const char *service,
                                               const addrinfo *hints, addrinfo **found) {
  if (host == nullptr || std::string_view(host) != k_event_host)
    return next_definition<getaddrinfo>("getaddrinfo")(host, service, hints, found);
  *found = made_up_address();
  return *found != nullptr ? 0 : EAI_MEMORY;
}

[[gnu::visibility("default")]] int connect(int socket, const sockaddr *address, socklen_t size) {
  if (address == nullptr || size != sizeof(sockaddr) || address->sa_family != k_no_family)
    return next_definition<connect>("connect")(socket, address, size);
  event_socket_node = node_of(socket);
  testing_process = getpid();
  event_socket = socket;
  return 0;
}

[[gnu::visibility("default")]] ssize_t write(int descriptor, const void *bytes, size_t size) {
  if (descriptor < 0 || descriptor != event_socket || node_of(descriptor) != event_socket_node)
    return next_definition<write>("write")(descriptor, bytes, size);
  pass_event_on({static_cast<const char *>(bytes), size});
  return size;
}
}
