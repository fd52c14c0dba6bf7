// Exit handlers, and leaving the program early with a status.
#include "startup/lifetime.h"
#include "startup/program_exit.h"

#include <stdlib.h>

using namespace gridtest::startup;

namespace {

ProgramExit early_exit;

bool add_handler(ExitHandler handler) {
  const auto count = [](int change) {
    return __scoped_atomic_fetch_add(&exit_handler_count, change, __ATOMIC_RELAXED,
                                     __MEMORY_SCOPE_DEVICE);
  };
  const uint32_t index = count(1);
  if (index >= k_max_exit_handlers) {
    count(-1);
    return false;
  }
  exit_handlers[index] = handler;
  return true;
}

int with_failures(int status) { return status != 0 ? status : load_relaxed(failing_status); }

} // namespace

/// Compiled code ignores the result, so a destructor that does not fit must not pass quietly.
extern "C" int __cxa_atexit(void (*function)(void *), void *argument, void * /*library*/) {
  if (!add_handler({function, argument}))
    fatal("A program can have at most %u exit handlers and static objects with destructors.\n",
          k_max_exit_handlers);
  return 0;
}

int atexit(void (*function)()) {
  const auto call = [](void *plain) { reinterpret_cast<void (*)()>(plain)(); };
  return add_handler({call, reinterpret_cast<void *>(function)}) ? 0 : -1;
}

[[gnu::noinline]] void exit(int status) {
  early_exit.end(Opcode::Exit, with_failures(status), finalise);
}

[[gnu::noinline]] void _Exit(int status) {
  early_exit.end(Opcode::Exit, with_failures(status), [] {});
}
