// The list of environments, and the kernel that sets one up or tears it down.
#include "test_framework/library/thread.h"

#include <gridtest/test/environment.h>

using namespace gridtest::test_framework;

namespace {

constexpr uint32_t k_max_environments = 64;

testing::Environment *environments[k_max_environments];
uint32_t environment_count;

[[gnu::destructor]] void delete_environments() {
  while (environment_count > 0)
    delete environments[--environment_count];
}

} // namespace

void __gridtest_add_environment(testing::Environment *environment, const char *type,
                                const char *file, int line) {
  if (!environment)
    return;
  if (environment_count == k_max_environments)
    __gridtest_give_up("A program can have at most 64 environments.");
  environments[environment_count++] = environment;
  __gridtest_note(GRIDTEST_PLACE_(ReportKind::Environment, Severity::Note, line), file, type);
}

extern "C" __gpu_kernel void __gridtest_run_environment() {
  const TestContext &context = *__gridtest_context();
  if (context.index >= environment_count)
    __gridtest_give_up("The program registered fewer environments than the first time it ran.");
  if (context.action == Action::SetUp)
    environments[context.index]->SetUp();
  else
    environments[context.index]->TearDown();
}
