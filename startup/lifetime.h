// What crt1 shares with `exit`, `atexit` and `getenv`.
#pragma once

#include <stdint.h>

extern "C" char **environ;

namespace gridtest::startup {

struct ExitHandler {
  void (*function)(void *);
  void *argument;
};

inline constexpr uint32_t k_max_exit_handlers = 4096;
extern ExitHandler exit_handlers[k_max_exit_handlers];
extern uint32_t exit_handler_count;

/// What threads have returned from `main` so far. Another's `exit(0)` must not hide it.
extern int failing_status;

/// Runs the exit handlers and then the destructor functions, each once and the latest first.
void finalise();

} // namespace gridtest::startup
