// The matchers that <gtest/gtest.h> has: comparisons and regular expressions.
#pragma once

#include <gridtest/test/matcher.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing {

/// Lets a call such as `Not(testing::MatchesRegex(...))` find its function by its argument.
struct InNamespaceTesting {};

namespace internal {

/// `std::ref` spares a matcher the copy of a value.
template <class T> const T &referred(const T &value) { return value; }
template <class T> const T &referred(const std::reference_wrapper<T> &value) { return value.get(); }

/// A test and the words for it, followed by the values that it holds.
template <class Test, class... Held>
struct Condition : Described<Condition<Test, Held...>>, InNamespaceTesting {
  Condition(const char *yes, const char *no, Test test, Held... held)
      : yes(yes), no(no), test(test), held(held...) {}

  template <class T>
  bool MatchAndExplain(const T &value, MatchResultListener * /*listener*/) const {
    return std::apply(
        [&](const Held &...each) { return static_cast<bool>(test(value, referred(each)...)); },
        held);
  }
  void describe(bool negated, std::ostream *stream) const {
    *stream << (negated ? no : yes);
    std::apply([&](const Held &...each) { ((*stream << " " << PrintToString(each)), ...); }, held);
  }

  const char *yes;
  const char *no;
  Test test;
  std::tuple<Held...> held;
};

template <class Test, class... Held>
auto condition(const char *yes, const char *no, Test test, Held... held) {
  return Condition<Test, Held...>(yes, no, test, held...);
}

template <bool IsWhole> auto regex_condition(const char *yes, const char *no, std::string pattern) {
  const auto test = [](Characters text, const std::string &pattern) {
    return __gridtest_match_regex(pattern.c_str(), text.data, text.size, IsWhole);
  };
  return condition(yes, no, test, std::move(pattern));
}

} // namespace internal

// With no argument these match a pair of values, for Pointwise.
#define GRIDTEST_RELATION_(name, op, words, pair)                                                  \
  template <class T> auto name(T other) {                                                          \
    return internal::condition(                                                                    \
        "is " words, "isn't " words,                                                               \
        [](const auto &a, const auto &b) { return GRIDTEST_COMPARE_(a, op, b); }, other);          \
  }                                                                                                \
  template <class = void> auto name() {                                                            \
    return internal::condition("are " pair, "aren't " pair, [](const auto &both) {                 \
      return GRIDTEST_COMPARE_(std::get<0>(both), op, std::get<1>(both));                          \
    });                                                                                            \
  }
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wsign-compare"
GRIDTEST_RELATION_(Eq, ==, "equal to", "an equal pair")
GRIDTEST_RELATION_(Lt, <, "<", "a pair where the first < the second")
GRIDTEST_RELATION_(Le, <=, "<=", "a pair where the first <= the second")
GRIDTEST_RELATION_(Gt, >, ">", "a pair where the first > the second")
GRIDTEST_RELATION_(Ge, >=, ">=", "a pair where the first >= the second")
template <class T> auto Ne(T other) {
  return internal::condition(
      "isn't equal to", "is equal to",
      [](const auto &a, const auto &b) { return GRIDTEST_COMPARE_(a, !=, b); }, other);
}
template <class = void> auto Ne() {
  return internal::condition("are an unequal pair", "aren't an unequal pair", [](const auto &both) {
    return GRIDTEST_COMPARE_(std::get<0>(both), !=, std::get<1>(both));
  });
}
#pragma clang diagnostic pop
#undef GRIDTEST_RELATION_

template <class String> auto MatchesRegex(const String &pattern) {
  return internal::regex_condition<true>("matches regular expression",
                                         "doesn't match regular expression", std::string(pattern));
}
template <class String> auto ContainsRegex(const String &pattern) {
  return internal::regex_condition<false>(
      "contains regular expression", "doesn't contain regular expression", std::string(pattern));
}

} // namespace testing
GRIDTEST_END_HOST_DEVICE
