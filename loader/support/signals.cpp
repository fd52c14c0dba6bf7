#include "loader/support/signals.h"

#include <csignal>
#include <initializer_list>
#include <unistd.h>

namespace gridtest::loader {
namespace {

volatile std::sig_atomic_t caught;

void on_signal(int number) {
  // Whatever the process may be stuck in, it ends within ten seconds.
  if (!caught) {
    std::signal(SIGALRM, [](int) { pass_on_signal(0); });
    alarm(10);
  }
  caught = number;
}

} // namespace

void catch_signals() {
  struct sigaction action = {};
  action.sa_handler = on_signal;
  for (int number : {SIGINT, SIGTERM})
    sigaction(number, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL); // If it were ignored, no worker could be waited for.
}

int interrupting_signal() { return caught; }

int pass_on_signal(int status) {
  if (caught) {
    std::signal(caught, SIG_DFL);
    std::raise(caught);
  }
  return status;
}

} // namespace gridtest::loader
