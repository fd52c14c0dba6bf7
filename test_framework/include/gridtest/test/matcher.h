// What a matcher is.
//
// Any class with `is_gtest_matcher`, `MatchAndExplain`, `DescribeTo` and `DescribeNegationTo` is a
// matcher, and any other value stands for equality with itself. Matchers hold each other by value
// and call each other directly; only `Matcher<T>` makes virtual calls.
#pragma once

#include <gridtest/test/checks.h>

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
  else if constexpr (std::is_floating_point_v<T> && std::is_arithmetic_v<M>)
    return GRIDTEST_COMPARE_(value, ==, static_cast<T>(matcher));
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
  /// It must be assigned before it is used.
  Matcher() = default;
  explicit Matcher(const MatcherInterface<T> *owned) : held_(owned) {}
  template <class U, class = std::enable_if_t<__is_same(U, const T &) && !__is_same(U, T)>>
  explicit Matcher(const MatcherInterface<U> *owned) : Matcher(Matcher<U>(owned)) {}
  template <class M, class = std::enable_if_t<
                         !std::is_convertible_v<M, const MatcherInterface<T> *> &&
                         !std::is_convertible_v<M, const MatcherInterface<const T &> *>>>
  Matcher(M matcher) : held_(new Holder<M>(std::move(matcher))) {}

  bool Matches(const T &value) const { return internal::matches(*this, value); }
  bool MatchAndExplain(const T &value, MatchResultListener *listener) const {
    return held_->MatchAndExplain(value, listener);
  }
  void ExplainMatchResultTo(const T &value, std::ostream *stream) const {
    MatchResultListener listener(stream);
    MatchAndExplain(value, &listener);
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

  explicit PolymorphicMatcher(const Impl &impl) : Impl(impl) {}
  const Impl &impl() const { return *this; }
  Impl &mutable_impl() { return *this; }
};
template <class Impl> PolymorphicMatcher<Impl> MakePolymorphicMatcher(const Impl &impl) {
  return PolymorphicMatcher<Impl>(impl);
}

} // namespace testing
GRIDTEST_END_HOST_DEVICE
