// What `main` calls. Linking this file marks an image as one that runs tests.
#include "test_framework/library/thread.h"

#include <string.h>

extern "C" {
GRIDTEST_VISIBLE uint32_t __gridtest_runs_tests = gridtest::protocol::k_test_version;
}

int __gridtest_run_all_tests() { return gridtest::protocol::k_run_all_tests_status; }

void __gridtest_remove_flags(int *argc, char **argv) {
  int kept = *argc > 0 ? 1 : 0;
  for (int i = 1; i < *argc; ++i)
    if (strncmp(argv[i], "--gtest_", 8) != 0 && strcmp(argv[i], "--benchmark") != 0 &&
        strncmp(argv[i], "--benchmark_out=", 16) != 0)
      argv[kept++] = argv[i];
  if (kept < *argc)
    argv[kept] = nullptr;
  *argc = kept;
}
