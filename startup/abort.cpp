// The ways in which a program fails: abort, assert, and the runtime's own fatal errors.
#include "startup/program_exit.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

namespace gridtest::startup {
namespace {

// Apart from the one for `exit`, so that a failure is not swallowed by another thread's exit(0).
ProgramExit failure;

[[noreturn, gnu::noinline]] void fail(const char *format, va_list arguments) {
  failure.end(Opcode::Abort, 0, [&] { vfprintf(stderr, format, arguments); });
}

} // namespace

void fatal(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fail(format, arguments);
}

} // namespace gridtest::startup

using namespace gridtest::startup;

[[gnu::noinline]] void abort() {
  failure.end(Opcode::Abort, 0, [] {});
}

[[gnu::noinline]] void __assert_fail(const char *condition, const char *file, unsigned line,
                                     const char *function) {
  fatal("%s:%u: %s: Assertion `%s' failed in block (%u,%u,%u), thread (%u,%u,%u).\n", file, line,
        function, condition, __gpu_block_id_x(), __gpu_block_id_y(), __gpu_block_id_z(),
        __gpu_thread_id_x(), __gpu_thread_id_y(), __gpu_thread_id_z());
}

/// What `assert` calls in NVIDIA's headers.
extern "C" void __assertfail(const char *condition, const char *file, unsigned line,
                             const char *function, size_t /*character_size*/) {
  __assert_fail(condition, file, line, function);
}

extern "C" void __cxa_pure_virtual() { fatal("A pure virtual function was called.\n"); }
extern "C" void __cxa_deleted_virtual() { fatal("A deleted virtual function was called.\n"); }

/// libc++ calls this where it would throw, and for its own failed checks.
namespace std {
inline namespace __1 {
[[noreturn]] void __libcpp_verbose_abort(const char *format, ...) noexcept {
  va_list arguments;
  va_start(arguments, format);
  fail(format, arguments);
}
} // namespace __1
} // namespace std
