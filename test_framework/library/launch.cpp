// What the loader has said about this launch, and how far a fixture has come.
#include "test_framework/library/thread.h"

using namespace gridtest::test_framework;

extern "C" {
GRIDTEST_VISIBLE TestContext __gridtest_test_context;
GRIDTEST_VISIBLE uint64_t *__gridtest_stage_word;
}

const TestContext *__gridtest_context() { return &__gridtest_test_context; }

const void **__gridtest_parameter() {
  static const void *selected;
  return &selected;
}

[[gnu::noinline]] bool __gridtest_enter_stage(Stage stage) {
  // The word is in host memory, which is too far away for every thread to write.
  if (__gridtest_thread_index() == 0 && __gridtest_stage_word)
    __scoped_atomic_store_n(__gridtest_stage_word, static_cast<uint64_t>(stage), __ATOMIC_RELEASE,
                            __MEMORY_SCOPE_SYSTEM);
  return (thread_slot().test_flags & (k_had_fatal_failure | k_had_skip)) == 0;
}

/// The plugin puts a call of this before the vendors' code, which would trap or hang.
extern "C" void __gridtest_refuse_grid_barrier() {
  __gridtest_give_up(
      "A sync() of the whole grid cannot work here. It needs a cooperative launch, "
      "with every block resident at once, and the thread that launches a kernel "
      "holds a part of the GPU itself. Split the kernel there, and launch the halves "
      "in turn.");
}

[[gnu::noinline]] void __gridtest_give_up(const char *reason) {
  const Token token =
      __gridtest_fail(GRIDTEST_PLACE_(ReportKind::Worded, Severity::Fatal, 0), nullptr, reason);
  __gridtest_send_sized(token, Field::Operand, Tag::Text, reason, __builtin_strlen(reason));
  __gpu_exit();
}
