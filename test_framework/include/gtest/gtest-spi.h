// Checks that a statement fails, for tests of one's own checks and matchers.
#pragma once

#include <gtest/gtest.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing {
namespace internal {

template <class Statement>
void expect_failure(const char *file, int line, bool is_fatal, const std::string &text,
                    Statement statement) {
  const uint32_t flags = __gridtest_expect_failure(file, line, is_fatal, text.c_str());
  statement();
  __gridtest_judge_failure(flags);
}

} // namespace internal

#define GRIDTEST_NO_RESULTS_                                                                       \
  __attribute__((unavailable("the loader words a failure, so the device never has its text; use "  \
                             "EXPECT_NONFATAL_FAILURE or EXPECT_FATAL_FAILURE")))
class GRIDTEST_NO_RESULTS_ ScopedFakeTestPartResultReporter {};
class GRIDTEST_NO_RESULTS_ TestPartResultArray {};
#undef GRIDTEST_NO_RESULTS_

} // namespace testing
GRIDTEST_END_HOST_DEVICE

// A statement may expand to text with commas, so no other macro is given it.
#define EXPECT_FATAL_FAILURE(statement, text)                                                      \
  ::testing::internal::expect_failure(__FILE__, __LINE__, true, text, [&] { statement; })
#define EXPECT_FATAL_FAILURE_ON_ALL_THREADS EXPECT_FATAL_FAILURE
#define EXPECT_NONFATAL_FAILURE(statement, text)                                                   \
  ::testing::internal::expect_failure(__FILE__, __LINE__, false, text, [&] { statement; })
#define EXPECT_NONFATAL_FAILURE_ON_ALL_THREADS EXPECT_NONFATAL_FAILURE
