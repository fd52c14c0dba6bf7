// The checks of exceptions. A throw ends the program, so a statement that must throw is not run.
#pragma once

#include <gridtest/test/check_macros.h>

// The statement is still compiled, so that what it names counts as used. An EXPECT_ cannot return,
// since its function may have a result.
#define GRIDTEST_UNCATCHABLE_(severity, name, ...)                                                 \
  GRIDTEST_STATEMENT_                                                                              \
  if (::testing::internal::never()) {                                                              \
    __VA_ARGS__;                                                                                   \
  } else                                                                                           \
    GRIDTEST_AFTER_##severity(::testing::internal::skip_uncatchable(                               \
        GRIDTEST_AT_(Worded, Skip, __LINE__), __FILE__,                                            \
        name " was not checked, since device code cannot catch an exception: " #__VA_ARGS__))

#define EXPECT_THROW(statement, ...) GRIDTEST_UNCATCHABLE_(Failure, "EXPECT_THROW", statement)
#define ASSERT_THROW(statement, ...) GRIDTEST_UNCATCHABLE_(Skip, "ASSERT_THROW", statement)
#define EXPECT_ANY_THROW(statement) GRIDTEST_UNCATCHABLE_(Failure, "EXPECT_ANY_THROW", statement)
#define ASSERT_ANY_THROW(statement) GRIDTEST_UNCATCHABLE_(Skip, "ASSERT_ANY_THROW", statement)

#define EXPECT_NO_THROW(statement) GRIDTEST_JUST_RUN_(statement)
#define ASSERT_NO_THROW(statement) GRIDTEST_JUST_RUN_(statement)

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing::internal {

/// The compiler emits no code for a statement behind it, and yet does not warn of one.
constexpr bool never() { return false; }

inline Token skip_uncatchable(Place place, const char *file, const char *why) {
  return (Stream{fail(place, file, nullptr), operand_field()} << why).token;
}

} // namespace testing::internal
GRIDTEST_END_HOST_DEVICE
