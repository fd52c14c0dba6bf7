// EXPECT_THAT, and the ways to use a matcher in one's own.
#pragma once

#include <gridtest/test/check_macros.h>
#include <gridtest/test/matcher.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing {
namespace internal {

template <class T, class M>
[[gnu::noinline]] void report_mismatch(Token token, const char *source, const T &value,
                                       const M &matcher) {
  std::ostringstream expected;
  describe(matcher, false, &expected);
  StringMatchResultListener why;
  explain(matcher, value, &why);
  const Stream text{token, operand_field()};
  (text << "Value of: " << source << "\nExpected: " << expected.str() << "\n  Actual: ")
      .value(value);
  if (!why.str().empty())
    text << ", " << why.str();
}

template <class T, class M> Token check_that(GRIDTEST_SITE_, const T &value, M matcher) {
  if (matches(matcher, value))
    return k_passed;
  const Token token = fail(place, file, source);
  if (token != k_quiet)
    report_mismatch(token, source, value, matcher);
  return token;
}

/// The description of a MATCHER: the user's, or else made of its name and parameters.
template <class... Parameters>
void describe_by_name(std::ostream *stream, bool negated, const std::string &own, const char *name,
                      const char *names, const Parameters &...parameters) {
  if (!own.empty()) {
    *stream << own;
    return;
  }
  *stream << (negated ? "not (" : "");
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  for (const char *at = name; *at; ++at) {
    const bool capital = *at >= 'A' && *at <= 'Z';
    if (at != name && *at != '_' && (capital || at[-1] == '_' || is_digit(*at) != is_digit(at[-1])))
      *stream << ' ';
    if (*at != '_')
      *stream << static_cast<char>(capital ? *at + 32 : *at);
  }
  [[maybe_unused]] const char *opening = " (";
  [[maybe_unused]] const auto add = [&](const auto &parameter) {
    *stream << std::exchange(opening, ", ");
    for (names += *names == ',' ? 2 : 0; *names && *names != ','; ++names)
      *stream << *names;
    *stream << ": " << PrintToString(parameter);
  };
  (add(parameters), ...);
  *stream << (sizeof...(parameters) ? ")" : "") << (negated ? ")" : "");
}

} // namespace internal

template <class M, class T>
bool ExplainMatchResult(const M &matcher, const T &value, MatchResultListener *listener) {
  return internal::explain(matcher, value, listener);
}
template <class T, class M> bool Value(const T &value, M matcher) {
  return internal::matches(matcher, value);
}
template <class M> auto Matches(M matcher) {
  return [matcher](const auto &value) { return internal::matches(matcher, value); };
}
template <class T, class M> std::string DescribeMatcher(const M &matcher, bool negated = false) {
  std::ostringstream stream;
  internal::describe(matcher, negated, &stream);
  return stream.str();
}

} // namespace testing
GRIDTEST_END_HOST_DEVICE

#define GRIDTEST_THAT_(severity, value, ...)                                                       \
  GRIDTEST_CHECK_(severity, Worded, check_that, #value, value, __VA_ARGS__)
#define EXPECT_THAT(...) GRIDTEST_THAT_(Failure, __VA_ARGS__)
#define ASSERT_THAT(...) GRIDTEST_THAT_(Fatal, __VA_ARGS__)

// The members that every MATCHER has. The body that follows the macro defines `MatchAndExplain`.
#define GRIDTEST_MATCHER_MEMBERS_(name, description, ...)                                          \
  using is_gtest_matcher = void;                                                                   \
  template <class arg_type>                                                                        \
  GRIDTEST_DEVICE bool MatchAndExplain(const arg_type &arg,                                        \
                                       ::testing::MatchResultListener *result_listener) const;     \
  GRIDTEST_DEVICE void gridtest_describe(bool negation, ::std::ostream *gridtest_stream) const {   \
    ::testing::internal::describe_by_name(gridtest_stream, negation, description, #name,           \
                                          #__VA_ARGS__, ##__VA_ARGS__);                            \
  }                                                                                                \
  GRIDTEST_DEVICE void DescribeTo(::std::ostream *gridtest_stream) const {                         \
    gridtest_describe(false, gridtest_stream);                                                     \
  }                                                                                                \
  GRIDTEST_DEVICE void DescribeNegationTo(::std::ostream *gridtest_stream) const {                 \
    gridtest_describe(true, gridtest_stream);                                                      \
  }

#define GRIDTEST_MATCHER_BODY_(...)                                                                \
  template <class arg_type>                                                                        \
  GRIDTEST_DEVICE bool __VA_ARGS__::MatchAndExplain(                                               \
      [[maybe_unused]] const arg_type &arg,                                                        \
      [[maybe_unused]] ::testing::MatchResultListener *result_listener) const

#define MATCHER(name, description)                                                                 \
  struct name##Matcher {                                                                           \
    GRIDTEST_MATCHER_MEMBERS_(name, description)                                                   \
  };                                                                                               \
  GRIDTEST_DEVICE inline name##Matcher name() { return {}; }                                       \
  GRIDTEST_MATCHER_BODY_(name##Matcher)

// Each of these applies a macro to each of a matcher's parameters, with commas between.
#define GRIDTEST_EACH_1_(f, a) f(a)
#define GRIDTEST_EACH_2_(f, a, ...) f(a), GRIDTEST_EACH_1_(f, __VA_ARGS__)
#define GRIDTEST_EACH_3_(f, a, ...) f(a), GRIDTEST_EACH_2_(f, __VA_ARGS__)
#define GRIDTEST_EACH_4_(f, a, ...) f(a), GRIDTEST_EACH_3_(f, __VA_ARGS__)
#define GRIDTEST_EACH_5_(f, a, ...) f(a), GRIDTEST_EACH_4_(f, __VA_ARGS__)
#define GRIDTEST_EACH_6_(f, a, ...) f(a), GRIDTEST_EACH_5_(f, __VA_ARGS__)
#define GRIDTEST_EACH_7_(f, a, ...) f(a), GRIDTEST_EACH_6_(f, __VA_ARGS__)
#define GRIDTEST_EACH_8_(f, a, ...) f(a), GRIDTEST_EACH_7_(f, __VA_ARGS__)
#define GRIDTEST_EACH_9_(f, a, ...) f(a), GRIDTEST_EACH_8_(f, __VA_ARGS__)
#define GRIDTEST_EACH_10_(f, a, ...) f(a), GRIDTEST_EACH_9_(f, __VA_ARGS__)
#define GRIDTEST_CLASS_OF_(a) class a##_type
#define GRIDTEST_TYPE_OF_(a) a##_type
#define GRIDTEST_PARAMETER_(a) a##_type a
// A list with commas cannot declare members of several types.
#define GRIDTEST_MEMBERS_1_(a) a##_type a;
#define GRIDTEST_MEMBERS_2_(a, ...)                                                                \
  a##_type a;                                                                                      \
  GRIDTEST_MEMBERS_1_(__VA_ARGS__)
#define GRIDTEST_MEMBERS_3_(a, ...)                                                                \
  a##_type a;                                                                                      \
  GRIDTEST_MEMBERS_2_(__VA_ARGS__)
#define GRIDTEST_MEMBERS_4_(a, ...)                                                                \
  a##_type a;                                                                                      \
  GRIDTEST_MEMBERS_3_(__VA_ARGS__)
#define GRIDTEST_MEMBERS_5_(a, ...)                                                                \
  a##_type a;                                                                                      \
  GRIDTEST_MEMBERS_4_(__VA_ARGS__)
#define GRIDTEST_MEMBERS_6_(a, ...)                                                                \
  a##_type a;                                                                                      \
  GRIDTEST_MEMBERS_5_(__VA_ARGS__)
#define GRIDTEST_MEMBERS_7_(a, ...)                                                                \
  a##_type a;                                                                                      \
  GRIDTEST_MEMBERS_6_(__VA_ARGS__)
#define GRIDTEST_MEMBERS_8_(a, ...)                                                                \
  a##_type a;                                                                                      \
  GRIDTEST_MEMBERS_7_(__VA_ARGS__)
#define GRIDTEST_MEMBERS_9_(a, ...)                                                                \
  a##_type a;                                                                                      \
  GRIDTEST_MEMBERS_8_(__VA_ARGS__)
#define GRIDTEST_MEMBERS_10_(a, ...)                                                               \
  a##_type a;                                                                                      \
  GRIDTEST_MEMBERS_9_(__VA_ARGS__)

#define GRIDTEST_MATCHER_P_(count, name, type, description, ...)                                   \
  template <GRIDTEST_EACH_##count##_(GRIDTEST_CLASS_OF_, __VA_ARGS__)> struct type {               \
    GRIDTEST_MEMBERS_##count##_(__VA_ARGS__)                                                       \
        GRIDTEST_MATCHER_MEMBERS_(name, description, __VA_ARGS__)                                  \
  };                                                                                               \
  template <GRIDTEST_EACH_##count##_(GRIDTEST_CLASS_OF_, __VA_ARGS__)>                             \
  GRIDTEST_DEVICE type<GRIDTEST_EACH_##count##_(GRIDTEST_TYPE_OF_, __VA_ARGS__)> name(             \
      GRIDTEST_EACH_##count##_(GRIDTEST_PARAMETER_, __VA_ARGS__)) {                                \
    return {__VA_ARGS__};                                                                          \
  }                                                                                                \
  template <GRIDTEST_EACH_##count##_(GRIDTEST_CLASS_OF_, __VA_ARGS__)>                             \
  GRIDTEST_MATCHER_BODY_(type<GRIDTEST_EACH_##count##_(GRIDTEST_TYPE_OF_, __VA_ARGS__)>)

#define MATCHER_P(name, a, description) GRIDTEST_MATCHER_P_(1, name, name##MatcherP, description, a)
#define MATCHER_P2(name, a, b, description)                                                        \
  GRIDTEST_MATCHER_P_(2, name, name##MatcherP2, description, a, b)
#define MATCHER_P3(name, a, b, c, description)                                                     \
  GRIDTEST_MATCHER_P_(3, name, name##MatcherP3, description, a, b, c)
#define MATCHER_P4(name, a, b, c, d, description)                                                  \
  GRIDTEST_MATCHER_P_(4, name, name##MatcherP4, description, a, b, c, d)
#define MATCHER_P5(name, a, b, c, d, e, description)                                               \
  GRIDTEST_MATCHER_P_(5, name, name##MatcherP5, description, a, b, c, d, e)
#define MATCHER_P6(name, a, b, c, d, e, f, description)                                            \
  GRIDTEST_MATCHER_P_(6, name, name##MatcherP6, description, a, b, c, d, e, f)
#define MATCHER_P7(name, a, b, c, d, e, f, g, description)                                         \
  GRIDTEST_MATCHER_P_(7, name, name##MatcherP7, description, a, b, c, d, e, f, g)
#define MATCHER_P8(name, a, b, c, d, e, f, g, h, description)                                      \
  GRIDTEST_MATCHER_P_(8, name, name##MatcherP8, description, a, b, c, d, e, f, g, h)
#define MATCHER_P9(name, a, b, c, d, e, f, g, h, i, description)                                   \
  GRIDTEST_MATCHER_P_(9, name, name##MatcherP9, description, a, b, c, d, e, f, g, h, i)
#define MATCHER_P10(name, a, b, c, d, e, f, g, h, i, j, description)                               \
  GRIDTEST_MATCHER_P_(10, name, name##MatcherP10, description, a, b, c, d, e, f, g, h, i, j)
