// The `main` of a test image that has none of its own.
#include <gridtest/test/interface.h>

int main() { return __gridtest_run_all_tests(); }
