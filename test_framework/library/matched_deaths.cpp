// The output of death statements, for their matchers.
#include "test_framework/library/thread.h"

using namespace gridtest::test_framework;

extern "C" {
GRIDTEST_VISIBLE DeathOutputs __gridtest_test_death_outputs;
extern Deaths __gridtest_test_deaths;
}

[[gnu::noinline]] const DeathVerdict *__gridtest_reach_matched_death(const char *file, int line,
                                                                     const char *source,
                                                                     const char **output,
                                                                     size_t *size) {
  const DeathVerdict *const verdict = __gridtest_reach_death(file, line, source, nullptr);
  if (!verdict)
    return nullptr;
  const DeathOutputs &outputs = __gridtest_test_death_outputs;
  const ptrdiff_t index = verdict - __gridtest_test_deaths.verdicts;
  const uint32_t start = index == 0 ? 0 : outputs.ends[index - 1];
  if (outputs.ends[index] >= sizeof outputs.bytes)
    __gridtest_give_up(
        "The death statements of a test can give their matchers less than 64 KiB in all.");
  *output = outputs.bytes + start;
  *size = outputs.ends[index] - start;
  return verdict;
}
