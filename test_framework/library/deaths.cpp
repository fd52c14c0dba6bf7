// The device's half of a death test.
#include "test_framework/library/thread.h"

#include <stdio.h>
#include <stdlib.h>

using namespace gridtest::test_framework;

extern "C" {
GRIDTEST_VISIBLE Deaths __gridtest_test_deaths;
}

[[gnu::noinline]] const DeathVerdict *
__gridtest_reach_death(const char *file, int line, const char *source, const char *pattern) {
  Deaths &deaths = __gridtest_test_deaths;
  if (!is_only_thread())
    __gridtest_give_up("A death test runs on one thread. Give it no grid, and end the name of its "
                       "suite in DeathTest so that the loader's grid does not apply.");
  if (deaths.reached >= k_max_deaths)
    __gridtest_give_up("A test can reach at most 256 death statements.");
  fflush(stdout);
  fflush(stderr);
  const Token token = __gridtest_note(
      GRIDTEST_PLACE_(ReportKind::DeathStatement, Severity::Note, line), file, source);
  if (pattern)
    __gridtest_send_sized(token, Field::Operand, Tag::Text, pattern, __builtin_strlen(pattern));
  const uint32_t index = deaths.reached++;
  return index < deaths.known ? &deaths.verdicts[index] : nullptr;
}

[[gnu::noinline]] void __gridtest_outlive_death(ReportKind how) {
  __gridtest_note(GRIDTEST_PLACE_(how, Severity::Note, 0), nullptr, nullptr);
  _Exit(1);
}
