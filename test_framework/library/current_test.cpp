// The running test's names. The loader writes them only for an image that links this file.
#include "test_framework/library/thread.h"

extern "C" {
GRIDTEST_VISIBLE gridtest::protocol::CurrentTest __gridtest_current_test;
}

const gridtest::protocol::CurrentTest *__gridtest_running_test() {
  return &__gridtest_current_test;
}
