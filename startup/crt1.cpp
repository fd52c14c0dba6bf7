// The three kernels of a program. A loader launches _begin on one thread, _start on the whole grid
// and _end on one thread; the launches are the barriers between them.
#include "startup/lifetime.h"
#include "startup/target.h"

#include <gridtest/protocol/runtime.h>
#include <gridtest/protocol/test_records.h>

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
// Under a loader that knows nothing of it, the pointer keeps this value.
static gridtest::protocol::LaunchEnd unread_launch_end;
GRIDTEST_EXPORT gridtest::protocol::LaunchEnd *__gridtest_launch_end = &unread_launch_end;
GRIDTEST_EXPORT uint32_t __gridtest_another_finished;

struct {
  int argc;
  char **argv, **envp;
} __gridtest_main_arguments;
char **environ;
void *__dso_handle;

int program_main(int argc, char **argv, char **envp) asm("main");

/// The plugin adds a call to the end of each of the test library's kernels.
[[gnu::used, gnu::noinline]] void __gridtest_finish(uint32_t launch) {
  if (__gpu_thread_id_x() | __gpu_thread_id_y() | __gpu_thread_id_z() | __gpu_block_id_x() |
      __gpu_block_id_y() | __gpu_block_id_z())
    __gridtest_another_finished = launch;
  else
    __gridtest_launch_end->first_thread_finished = launch;
}

} // extern "C"

namespace gridtest::startup {

ExitHandler exit_handlers[k_max_exit_handlers];
uint32_t exit_handler_count;
int failing_status;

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

extern "C" __gpu_kernel void _begin(int argc, char **argv, char **envp) {
  __gridtest_main_arguments = {argc, argv, envp};
  environ = envp;
  for (const Function *constructor = __init_array_start; constructor < __init_array_end;
       ++constructor)
    (*constructor)();
  __gridtest_finish(gridtest::protocol::k_no_launch_id);
}

extern "C" __gpu_kernel void _start(int argc, char **argv, char **envp, int *result) {
  if (const int status = program_main(argc, argv, envp)) {
    __scoped_atomic_fetch_or(result, status, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
    if (status != gridtest::protocol::k_run_all_tests_status)
      __scoped_atomic_fetch_or(&gridtest::startup::failing_status, status, __ATOMIC_RELAXED,
                               __MEMORY_SCOPE_DEVICE);
  }
  __gridtest_finish(gridtest::protocol::k_no_launch_id);
}

extern "C" __gpu_kernel void _end() {
  gridtest::startup::finalise();
  __gridtest_finish(gridtest::protocol::k_no_launch_id);
}
