// The three kernels of a program. A loader launches _begin on one thread, _start on the whole grid
// and _end on one thread; the launches are the barriers between them.
#include "startup/lifetime.h"
#include "startup/target.h"

#include <gridtest/protocol/runtime.h>

using Function = void (*)();

extern "C" {

#ifdef __AMDGPU__
// The linker sorts the arrays by priority and defines their bounds.
extern const Function __init_array_start[], __init_array_end[];
extern const Function __fini_array_start[], __fini_array_end[];

// Tells code built for no particular code object version where the grid's sizes are. Versions 5
// and 6 agree.
[[gnu::weak]] extern const __gpu_constant int __oclc_ABI_version = 500;
#else
// PTX has no sections, so the loader builds the arrays and stores their bounds here.
GRIDTEST_EXPORT const Function *__init_array_start, *__init_array_end;
GRIDTEST_EXPORT const Function *__fini_array_start, *__fini_array_end;
#endif

GRIDTEST_EXPORT uint32_t __gridtest_runtime_version = gridtest::protocol::k_runtime_version;
char **environ;
void *__dso_handle;

int program_main(int argc, char **argv, char **envp) asm("main");

} // extern "C"

namespace gridtest::startup {

ExitHandler exit_handlers[k_max_exit_handlers];
uint32_t exit_handler_count;

void finalise() {
  // Progress is kept in globals, because a handler may call `exit` or register another.
  static int64_t destructors_run;
  for (;;) {
    if (exit_handler_count > 0) {
      const ExitHandler handler = exit_handlers[--exit_handler_count];
      handler.function(handler.argument);
    } else if (destructors_run < __fini_array_end - __fini_array_start) {
      __fini_array_end[-++destructors_run]();
    } else {
      return;
    }
  }
}

} // namespace gridtest::startup

extern "C" __gpu_kernel void _begin(int /*argc*/, char ** /*argv*/, char **envp) {
  environ = envp;
  for (const Function *constructor = __init_array_start; constructor < __init_array_end;
       ++constructor)
    (*constructor)();
}

extern "C" __gpu_kernel void _start(int argc, char **argv, char **envp, int *result) {
  if (const int status = program_main(argc, argv, envp))
    __scoped_atomic_fetch_or(result, status, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

extern "C" __gpu_kernel void _end() { gridtest::startup::finalise(); }
