// What a matcher is, EXPECT_THAT, and the ways to write a matcher of one's own.
//
// Any class with `is_gtest_matcher`, `MatchAndExplain`, `DescribeTo` and `DescribeNegationTo` is a
// matcher, and any other value stands for equality with itself. Matchers hold each other by value
// and call each other directly; only `Matcher<T>` makes virtual calls.
#pragma once

#include <gridtest/test/check_macros.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing {

/// Takes the explanation of a match. It has no stream until a match has failed.
class MatchResultListener {
public:
  explicit MatchResultListener(std::ostream *stream) : stream_(stream) {}

  template <class T> MatchResultListener &operator<<(const T &value) {
    if (stream_)
      *stream_ << value;
    return *this;
  }
  std::ostream *stream() { return stream_; }
  bool IsInterested() const { return stream_ != nullptr; }

private:
  std::ostream *stream_;
};

class StringMatchResultListener : private std::ostringstream, public MatchResultListener {
public:
  StringMatchResultListener() : MatchResultListener(this) {}

  using MatchResultListener::operator<<;
  using std::ostringstream::str;
};

namespace internal {

GRIDTEST_TRAIT_(is_matcher, sizeof(typename T::is_gtest_matcher *));

/// Converts to either type that a user's `MatchAndExplain` may take.
struct EitherListener {
  MatchResultListener *listener;

  operator MatchResultListener *() const { return listener; }
  operator std::ostream *() const { return listener->stream(); }
};

template <class M, class T>
bool explain(const M &matcher, const T &value, MatchResultListener *listener) {
  __gridtest_exact();
  if constexpr (is_matcher<M>)
    return matcher.MatchAndExplain(value, EitherListener{listener});
  else if constexpr (is_c_string<M>() && is_string<T>)
    return matcher && value == matcher;
  else
    return GRIDTEST_COMPARE_(value, ==, matcher);
}

template <class M, class T> bool matches(const M &matcher, const T &value) {
  MatchResultListener silent(nullptr);
  return explain(matcher, value, &silent);
}

template <class M> void describe(const M &matcher, bool negated, std::ostream *stream) {
  if constexpr (!is_matcher<M>)
    *stream << (negated ? "isn't equal to " : "is equal to ") << PrintToString(matcher);
  else if (negated)
    matcher.DescribeNegationTo(stream);
  else
    matcher.DescribeTo(stream);
}

/// Matches a part of a value, and passes on the explanation after `opening`.
template <class M, class T>
bool explain_part(const M &matcher, const T &part, MatchResultListener *listener,
                  const char *opening) {
  if (!listener->IsInterested())
    return explain(matcher, part, listener);
  StringMatchResultListener inner;
  const bool matched = explain(matcher, part, &inner);
  *listener << opening << PrintToString(part) << (inner.str().empty() ? "" : ", ") << inner.str();
  return matched;
}

/// A base for a matcher that describes itself in one function, `describe(negated, stream)`.
template <class Derived> struct Described {
  using is_gtest_matcher = void;

  void DescribeTo(std::ostream *stream) const { self().describe(false, stream); }
  void DescribeNegationTo(std::ostream *stream) const { self().describe(true, stream); }

private:
  const Derived &self() const { return static_cast<const Derived &>(*this); }
};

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

template <class T> class MatcherInterface {
public:
  virtual ~MatcherInterface() = default;
  virtual bool MatchAndExplain(T value, MatchResultListener *listener) const = 0;
  virtual void DescribeTo(std::ostream *stream) const = 0;
  virtual void DescribeNegationTo(std::ostream *stream) const {
    *stream << "not (";
    DescribeTo(stream);
    *stream << ")";
  }
};

/// Any matcher of a `T`. Its reference count is not atomic, so threads may share one but not copy
/// it.
template <class T> class Matcher : public internal::Described<Matcher<T>> {
public:
  explicit Matcher(const MatcherInterface<T> *owned) : held_(owned) {}
  template <class M,
            class = std::enable_if_t<!std::is_convertible_v<M, const MatcherInterface<T> *>>>
  Matcher(M matcher) : held_(new Holder<M>(std::move(matcher))) {}

  bool Matches(const T &value) const { return internal::matches(*this, value); }
  bool MatchAndExplain(const T &value, MatchResultListener *listener) const {
    return held_->MatchAndExplain(value, listener);
  }
  void describe(bool negated, std::ostream *stream) const {
    negated ? held_->DescribeNegationTo(stream) : held_->DescribeTo(stream);
  }

private:
  template <class M> struct Holder : MatcherInterface<T> {
    explicit Holder(M matcher) : matcher(std::move(matcher)) {}

    bool MatchAndExplain(T value, MatchResultListener *listener) const override {
      return internal::explain(matcher, value, listener);
    }
    void DescribeTo(std::ostream *stream) const override {
      internal::describe(matcher, false, stream);
    }
    void DescribeNegationTo(std::ostream *stream) const override {
      internal::describe(matcher, true, stream);
    }

    M matcher;
  };

  std::shared_ptr<const MatcherInterface<T>> held_;
};

template <class T> Matcher<T> MakeMatcher(const MatcherInterface<T> *owned) {
  return Matcher<T>(owned);
}

template <class Impl> struct PolymorphicMatcher : Impl {
  using is_gtest_matcher = void;
};
template <class Impl> PolymorphicMatcher<Impl> MakePolymorphicMatcher(const Impl &impl) {
  return {impl};
}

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

#define GRIDTEST_UNWRAP_(...) __VA_ARGS__

// `classes`, `types`, `members` and `parameters` are each a list in parentheses.
#define GRIDTEST_MATCHER_P_(name, type, description, classes, types, members, parameters, ...)     \
  template <GRIDTEST_UNWRAP_ classes> struct type {                                                \
    GRIDTEST_UNWRAP_ members GRIDTEST_MATCHER_MEMBERS_(name, description, __VA_ARGS__)             \
  };                                                                                               \
  template <GRIDTEST_UNWRAP_ classes>                                                              \
  GRIDTEST_DEVICE type<GRIDTEST_UNWRAP_ types> name parameters {                                   \
    return {__VA_ARGS__};                                                                          \
  }                                                                                                \
  template <GRIDTEST_UNWRAP_ classes> GRIDTEST_MATCHER_BODY_(type<GRIDTEST_UNWRAP_ types>)

#define MATCHER_P(name, a, description)                                                            \
  GRIDTEST_MATCHER_P_(name, name##MatcherP, description, (class a##_type), (a##_type),             \
                      (a##_type a;), (a##_type a), a)
#define MATCHER_P2(name, a, b, description)                                                        \
  GRIDTEST_MATCHER_P_(name, name##MatcherP2, description, (class a##_type, class b##_type),        \
                      (a##_type, b##_type), (a##_type a; b##_type b;), (a##_type a, b##_type b),   \
                      a, b)
#define MATCHER_P3(name, a, b, c, description)                                                     \
  GRIDTEST_MATCHER_P_(name, name##MatcherP3, description,                                          \
                      (class a##_type, class b##_type, class c##_type),                            \
                      (a##_type, b##_type, c##_type), (a##_type a; b##_type b; c##_type c;),       \
                      (a##_type a, b##_type b, c##_type c), a, b, c)
#define MATCHER_P4(name, a, b, c, d, description)                                                  \
  GRIDTEST_MATCHER_P_(name, name##MatcherP4, description,                                          \
                      (class a##_type, class b##_type, class c##_type, class d##_type),            \
                      (a##_type, b##_type, c##_type, d##_type),                                    \
                      (a##_type a; b##_type b; c##_type c; d##_type d;),                           \
                      (a##_type a, b##_type b, c##_type c, d##_type d), a, b, c, d)
