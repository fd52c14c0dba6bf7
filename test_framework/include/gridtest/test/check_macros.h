// GoogleTest's check macros. Each forwards at once to a function in checks.h.
#pragma once

#include <gridtest/test/checks.h>

// The `switch` keeps an `else` after the macro from pairing with our `if`.
#define GRIDTEST_STATEMENT_                                                                        \
  switch (0)                                                                                       \
  case 0:                                                                                          \
  default:

// What a check of each severity does once it has failed. More text can follow with `<<`.
#define GRIDTEST_AFTER_Failure(token)                                                              \
  ::testing::internal::CheckEnd<false>{} = ::testing::internal::Stream { token }
#define GRIDTEST_AFTER_Fatal(token)                                                                \
  return ::testing::internal::CheckEnd<__builtin_strncmp(__PRETTY_FUNCTION__, "int main(", 9) ==   \
                                       0>{} = ::testing::internal::Stream {                        \
    token                                                                                          \
  }
#define GRIDTEST_AFTER_Skip(token) GRIDTEST_AFTER_Fatal(token)

#define GRIDTEST_AT_(kind, severity, line)                                                         \
  GRIDTEST_PLACE_(::testing::internal::ReportKind::kind, ::testing::internal::Severity::severity,  \
                  line)

#define GRIDTEST_CHECK_(severity, kind, function, source, ...)                                     \
  GRIDTEST_STATEMENT_                                                                              \
  if (const ::testing::internal::severity##Token gridtest_token = ::testing::internal::function(   \
          GRIDTEST_AT_(kind, severity, __LINE__), __FILE__, source, __VA_ARGS__);                  \
      gridtest_token == 0)                                                                         \
    ;                                                                                              \
  else                                                                                             \
    GRIDTEST_AFTER_##severity(gridtest_token)

// The arguments are made text here, after any macros in them have been expanded, as in GoogleTest.
#define GRIDTEST_BINARY_(severity, kind, function, a, b)                                           \
  GRIDTEST_CHECK_(severity, kind, function, #a "\037" #b, a, b)
#define GRIDTEST_NEAR_(severity, a, b, bound)                                                      \
  GRIDTEST_CHECK_(severity, Near, check_near, #a "\037" #b "\037" #bound, a, b, bound)
#define GRIDTEST_EXPLICIT_(severity, file, line)                                                   \
  GRIDTEST_AFTER_##severity(                                                                       \
      ::testing::internal::fail(GRIDTEST_AT_(Explicit, severity, line), file, nullptr))

#define ADD_FAILURE_AT(file, line) GRIDTEST_EXPLICIT_(Failure, file, line)
#define ADD_FAILURE() ADD_FAILURE_AT(__FILE__, __LINE__)
#define GTEST_FAIL_AT(file, line) GRIDTEST_EXPLICIT_(Fatal, file, line)
#define GTEST_FAIL() GTEST_FAIL_AT(__FILE__, __LINE__)
#define GTEST_SKIP() GRIDTEST_EXPLICIT_(Skip, __FILE__, __LINE__)
#define GTEST_SUCCEED() GRIDTEST_AFTER_Failure(::testing::internal::k_quiet)
#if !defined(GTEST_DONT_DEFINE_FAIL) || !GTEST_DONT_DEFINE_FAIL
#define FAIL() GTEST_FAIL()
#endif
#if !defined(GTEST_DONT_DEFINE_SUCCEED) || !GTEST_DONT_DEFINE_SUCCEED
#define SUCCEED() GTEST_SUCCEED()
#endif

#define GRIDTEST_JUST_RUN_(...)                                                                    \
  GRIDTEST_STATEMENT_ if (true) { __VA_ARGS__; }                                                   \
  else GTEST_SUCCEED()

#define GRIDTEST_TRUE_(severity, condition)                                                        \
  GRIDTEST_CHECK_(severity, True, check_true, #condition, condition)
#define GRIDTEST_FALSE_(severity, condition)                                                       \
  GRIDTEST_CHECK_(severity, False, check_true, #condition, !(condition))
#define EXPECT_TRUE(condition) GRIDTEST_TRUE_(Failure, condition)
#define ASSERT_TRUE(condition) GRIDTEST_TRUE_(Fatal, condition)
#define EXPECT_FALSE(condition) GRIDTEST_FALSE_(Failure, condition)
#define ASSERT_FALSE(condition) GRIDTEST_FALSE_(Fatal, condition)

#define EXPECT_EQ(a, b) GRIDTEST_BINARY_(Failure, Equal, check_equal, a, b)
#define ASSERT_EQ(a, b) GRIDTEST_BINARY_(Fatal, Equal, check_equal, a, b)
#define EXPECT_NE(a, b) GRIDTEST_BINARY_(Failure, NotEqual, check_not_equal, a, b)
#define ASSERT_NE(a, b) GRIDTEST_BINARY_(Fatal, NotEqual, check_not_equal, a, b)
#define EXPECT_LT(a, b) GRIDTEST_BINARY_(Failure, Less, check_less, a, b)
#define ASSERT_LT(a, b) GRIDTEST_BINARY_(Fatal, Less, check_less, a, b)
#define EXPECT_LE(a, b) GRIDTEST_BINARY_(Failure, LessEqual, check_less_equal, a, b)
#define ASSERT_LE(a, b) GRIDTEST_BINARY_(Fatal, LessEqual, check_less_equal, a, b)
#define EXPECT_GT(a, b) GRIDTEST_BINARY_(Failure, Greater, check_greater, a, b)
#define ASSERT_GT(a, b) GRIDTEST_BINARY_(Fatal, Greater, check_greater, a, b)
#define EXPECT_GE(a, b) GRIDTEST_BINARY_(Failure, GreaterEqual, check_greater_equal, a, b)
#define ASSERT_GE(a, b) GRIDTEST_BINARY_(Fatal, GreaterEqual, check_greater_equal, a, b)

#define GTEST_ASSERT_EQ(a, b) ASSERT_EQ(a, b)
#define GTEST_ASSERT_NE(a, b) ASSERT_NE(a, b)
#define GTEST_ASSERT_LT(a, b) ASSERT_LT(a, b)
#define GTEST_ASSERT_LE(a, b) ASSERT_LE(a, b)
#define GTEST_ASSERT_GT(a, b) ASSERT_GT(a, b)
#define GTEST_ASSERT_GE(a, b) ASSERT_GE(a, b)
#define GTEST_EXPECT_TRUE(condition) EXPECT_TRUE(condition)
#define GTEST_EXPECT_FALSE(condition) EXPECT_FALSE(condition)
#define GTEST_ASSERT_TRUE(condition) ASSERT_TRUE(condition)
#define GTEST_ASSERT_FALSE(condition) ASSERT_FALSE(condition)

#define EXPECT_STREQ(a, b) GRIDTEST_BINARY_(Failure, Equal, check_strings, a, b)
#define ASSERT_STREQ(a, b) GRIDTEST_BINARY_(Fatal, Equal, check_strings, a, b)
#define EXPECT_STRNE(a, b) GRIDTEST_BINARY_(Failure, NotEqual, check_strings, a, b)
#define ASSERT_STRNE(a, b) GRIDTEST_BINARY_(Fatal, NotEqual, check_strings, a, b)
#define EXPECT_STRCASEEQ(a, b) GRIDTEST_BINARY_(Failure, CaseEqual, check_strings, a, b)
#define ASSERT_STRCASEEQ(a, b) GRIDTEST_BINARY_(Fatal, CaseEqual, check_strings, a, b)
#define EXPECT_STRCASENE(a, b) GRIDTEST_BINARY_(Failure, CaseNotEqual, check_strings, a, b)
#define ASSERT_STRCASENE(a, b) GRIDTEST_BINARY_(Fatal, CaseNotEqual, check_strings, a, b)

#define EXPECT_FLOAT_EQ(a, b) GRIDTEST_BINARY_(Failure, Equal, check_almost_equal<float>, a, b)
#define ASSERT_FLOAT_EQ(a, b) GRIDTEST_BINARY_(Fatal, Equal, check_almost_equal<float>, a, b)
#define EXPECT_DOUBLE_EQ(a, b) GRIDTEST_BINARY_(Failure, Equal, check_almost_equal<double>, a, b)
#define ASSERT_DOUBLE_EQ(a, b) GRIDTEST_BINARY_(Fatal, Equal, check_almost_equal<double>, a, b)
#define EXPECT_NEAR(a, b, bound) GRIDTEST_NEAR_(Failure, a, b, bound)
#define ASSERT_NEAR(a, b, bound) GRIDTEST_NEAR_(Fatal, a, b, bound)

#define GRIDTEST_PRED_(severity, source, ...)                                                      \
  GRIDTEST_CHECK_(severity, Predicate, check_predicate, source, __VA_ARGS__)
#define GRIDTEST_PRED_FORMAT_(severity, format, ...)                                               \
  GRIDTEST_CHECK_(severity, Worded, check_true, #format "\037" #__VA_ARGS__,                       \
                  ::testing::AssertionResult(format(__VA_ARGS__)))
#define GRIDTEST_PRED1_(severity, p, a) GRIDTEST_PRED_(severity, #p "\037" #a, p, a)
#define GRIDTEST_PRED_FORMAT1_(severity, f, a) GRIDTEST_PRED_FORMAT_(severity, f, #a, a)
#define GRIDTEST_PRED2_(severity, p, a, b) GRIDTEST_PRED_(severity, #p "\037" #a "\037" #b, p, a, b)
#define GRIDTEST_PRED_FORMAT2_(severity, f, a, b) GRIDTEST_PRED_FORMAT_(severity, f, #a, #b, a, b)
#define GRIDTEST_PRED3_(severity, p, a, b, c)                                                      \
  GRIDTEST_PRED_(severity, #p "\037" #a "\037" #b "\037" #c, p, a, b, c)
#define GRIDTEST_PRED_FORMAT3_(severity, f, a, b, c)                                               \
  GRIDTEST_PRED_FORMAT_(severity, f, #a, #b, #c, a, b, c)
#define GRIDTEST_PRED4_(severity, p, a, b, c, d)                                                   \
  GRIDTEST_PRED_(severity, #p "\037" #a "\037" #b "\037" #c "\037" #d, p, a, b, c, d)
#define GRIDTEST_PRED_FORMAT4_(severity, f, a, b, c, d)                                            \
  GRIDTEST_PRED_FORMAT_(severity, f, #a, #b, #c, #d, a, b, c, d)
#define GRIDTEST_PRED5_(severity, p, a, b, c, d, e)                                                \
  GRIDTEST_PRED_(severity, #p "\037" #a "\037" #b "\037" #c "\037" #d "\037" #e, p, a, b, c, d, e)
#define GRIDTEST_PRED_FORMAT5_(severity, f, a, b, c, d, e)                                         \
  GRIDTEST_PRED_FORMAT_(severity, f, #a, #b, #c, #d, #e, a, b, c, d, e)

#define EXPECT_PRED1(...) GRIDTEST_PRED1_(Failure, __VA_ARGS__)
#define ASSERT_PRED1(...) GRIDTEST_PRED1_(Fatal, __VA_ARGS__)
#define EXPECT_PRED2(...) GRIDTEST_PRED2_(Failure, __VA_ARGS__)
#define ASSERT_PRED2(...) GRIDTEST_PRED2_(Fatal, __VA_ARGS__)
#define EXPECT_PRED3(...) GRIDTEST_PRED3_(Failure, __VA_ARGS__)
#define ASSERT_PRED3(...) GRIDTEST_PRED3_(Fatal, __VA_ARGS__)
#define EXPECT_PRED4(...) GRIDTEST_PRED4_(Failure, __VA_ARGS__)
#define ASSERT_PRED4(...) GRIDTEST_PRED4_(Fatal, __VA_ARGS__)
#define EXPECT_PRED5(...) GRIDTEST_PRED5_(Failure, __VA_ARGS__)
#define ASSERT_PRED5(...) GRIDTEST_PRED5_(Fatal, __VA_ARGS__)
#define EXPECT_PRED_FORMAT1(...) GRIDTEST_PRED_FORMAT1_(Failure, __VA_ARGS__)
#define ASSERT_PRED_FORMAT1(...) GRIDTEST_PRED_FORMAT1_(Fatal, __VA_ARGS__)
#define EXPECT_PRED_FORMAT2(...) GRIDTEST_PRED_FORMAT2_(Failure, __VA_ARGS__)
#define ASSERT_PRED_FORMAT2(...) GRIDTEST_PRED_FORMAT2_(Fatal, __VA_ARGS__)
#define EXPECT_PRED_FORMAT3(...) GRIDTEST_PRED_FORMAT3_(Failure, __VA_ARGS__)
#define ASSERT_PRED_FORMAT3(...) GRIDTEST_PRED_FORMAT3_(Fatal, __VA_ARGS__)
#define EXPECT_PRED_FORMAT4(...) GRIDTEST_PRED_FORMAT4_(Failure, __VA_ARGS__)
#define ASSERT_PRED_FORMAT4(...) GRIDTEST_PRED_FORMAT4_(Fatal, __VA_ARGS__)
#define EXPECT_PRED_FORMAT5(...) GRIDTEST_PRED_FORMAT5_(Failure, __VA_ARGS__)
#define ASSERT_PRED_FORMAT5(...) GRIDTEST_PRED_FORMAT5_(Fatal, __VA_ARGS__)

#define GRIDTEST_JOIN_(a, b) a##b
#define GRIDTEST_NUMBERED_(name, number) GRIDTEST_JOIN_(name, number)

// The statement stays in the enclosing function, where it can return. The loop runs it on its first
// pass, and on its second the check, which can then be followed by `<<`.
#define GRIDTEST_NO_FATAL_FAILURE_(severity, statement)                                            \
  for (::testing::internal::FatalFailureWatch gridtest_watch; gridtest_watch.next_pass();)         \
    if (gridtest_watch.is_first_pass()) {                                                          \
      statement;                                                                                   \
    } else if (const ::testing::internal::Token gridtest_token = gridtest_watch.check(             \
                   GRIDTEST_AT_(NoFatalFailure, severity, __LINE__), __FILE__, #statement);        \
               gridtest_token == 0)                                                                \
      ;                                                                                            \
    else                                                                                           \
      GRIDTEST_AFTER_##severity(gridtest_token)
#define EXPECT_NO_FATAL_FAILURE(statement) GRIDTEST_NO_FATAL_FAILURE_(Failure, statement)
#define ASSERT_NO_FATAL_FAILURE(statement) GRIDTEST_NO_FATAL_FAILURE_(Fatal, statement)

#define SCOPED_TRACE(text)                                                                         \
  const ::testing::ScopedTrace GRIDTEST_NUMBERED_(gridtest_trace_, __COUNTER__)(__FILE__,          \
                                                                                __LINE__, (text))
