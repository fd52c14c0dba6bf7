// The device's half of <gtest/gtest-spi.h>.
#include "test_framework/library/thread.h"

using namespace gridtest::test_framework;

constexpr uint32_t k_outcomes =
    k_had_failure | k_had_fatal_failure | k_had_skip | k_had_new_fatal_failure;

uint32_t __gridtest_expect_failure(const char *file, int line, bool is_fatal, const char *text) {
  if (!is_only_thread())
    __gridtest_give_up("A failure can be expected only on one thread. Give the test no grid, and "
                       "launch the kernel from inside the statement.");
  const Token token = __gridtest_note(
      GRIDTEST_PLACE_(is_fatal ? ReportKind::FatalExpected : ReportKind::FailureExpected,
                      Severity::Note, line),
      file, nullptr);
  __gridtest_send_sized(token, Field::Operand, Tag::Text, text, __builtin_strlen(text));
  return thread_slot().test_flags;
}

void __gridtest_judge_failure(uint32_t flags) {
  __gridtest_note(GRIDTEST_PLACE_(ReportKind::ExpectationEnded, Severity::Note, 0), nullptr,
                  nullptr);
  uint32_t &now = thread_slot().test_flags;
  now = (now & ~k_outcomes) | (flags & k_outcomes);
}
