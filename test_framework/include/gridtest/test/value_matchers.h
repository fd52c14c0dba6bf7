// Matchers of single values and numbers, and those that combine other matchers.
#pragma once

#include <gridtest/test/basic_matchers.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing {
namespace internal {

struct Anything : Described<Anything> {
  template <class T>
  bool MatchAndExplain(const T & /*value*/, MatchResultListener * /*listener*/) const {
    return true;
  }
  void describe(bool negated, std::ostream *stream) const {
    *stream << (negated ? "never matches" : "is anything");
  }
};

template <class M> struct Negation : Described<Negation<M>> {
  M inner;

  template <class T> bool MatchAndExplain(const T &value, MatchResultListener *listener) const {
    return !explain(inner, value, listener);
  }
  void describe(bool negated, std::ostream *stream) const {
    internal::describe(inner, !negated, stream);
  }
};

/// Matchers of different types, by index. `with` calls a function on one of them.
template <class... Ms> struct MatcherTuple {
  std::tuple<Ms...> matchers;

  size_t size() const { return sizeof...(Ms); }
  template <class Function> void with(size_t index, Function function) const {
    std::apply([&](const Ms &...each) { ((index-- == 0 ? function(each) : void()), ...); },
               matchers);
  }
};

template <class M> struct MatcherArray {
  std::vector<M> matchers;

  size_t size() const { return matchers.size(); }
  template <class Function> void with(size_t index, Function function) const {
    function(static_cast<const M &>(matchers[index]));
  }
};

template <class Iterator> auto copy_of(Iterator first, Iterator last) {
  return std::vector<typename std::iterator_traits<Iterator>::value_type>(first, last);
}
template <class Range> auto copy_of(const Range &range) {
  return copy_of(std::begin(range), std::end(range));
}

template <class List, bool All> struct Junction : Described<Junction<List, All>> {
  List list;

  template <class T> bool MatchAndExplain(const T &value, MatchResultListener *listener) const {
    // The first part that settles the matter explains it.
    bool is_settled = false;
    for (size_t i = 0; i < list.size() && !is_settled; ++i)
      list.with(i, [&](const auto &part) {
        is_settled = matches(part, value) != All;
        if (is_settled && listener->IsInterested())
          explain(part, value, listener);
      });
    return is_settled != All;
  }
  void describe(bool negated, std::ostream *stream) const {
    for (size_t i = 0; i < list.size(); ++i) {
      *stream << (i == 0 ? "(" : All != negated ? " and (" : " or (");
      list.with(i, [&](const auto &part) { internal::describe(part, negated, stream); });
      *stream << ")";
    }
  }
};

template <class First, class Second> struct Choice : Described<Choice<First, Second>> {
  bool is_first;
  First first;
  Second second;

  template <class T> bool MatchAndExplain(const T &value, MatchResultListener *listener) const {
    return is_first ? explain(first, value, listener) : explain(second, value, listener);
  }
  void describe(bool negated, std::ostream *stream) const {
    is_first ? internal::describe(first, negated, stream)
             : internal::describe(second, negated, stream);
  }
};

template <class U> struct Cast : Described<Cast<U>> {
  Matcher<U> inner;

  template <class T> bool MatchAndExplain(const T &value, MatchResultListener *listener) const {
    return inner.MatchAndExplain(static_cast<U>(value), listener);
  }
  void describe(bool negated, std::ostream *stream) const { inner.describe(negated, stream); }
};

/// A negative bound means GoogleTest's 4 ULP.
template <class F> struct Approximately : Described<Approximately<F>> {
  F expected;
  F bound;
  bool nan_matches;

  bool MatchAndExplain(Real<F> given, MatchResultListener *listener) const {
    const F value = given;
    if (Floating<F>::is_nan(value) || Floating<F>::is_nan(expected))
      return nan_matches && Floating<F>::is_nan(value) && Floating<F>::is_nan(expected);
    if (bound < 0)
      return Floating<F>::almost_equal(value, expected);
    if (value == expected || __builtin_fabs(value - expected) <= bound)
      return true;
    *listener << "which is " << value - expected << " from " << expected;
    return false;
  }
  void describe(bool negated, std::ostream *stream) const {
    const auto precision = stream->precision(sizeof(F) == 4 ? 8 : 17);
    *stream << (negated ? "isn't" : "is") << " approximately " << expected;
    if (bound >= 0)
      *stream << " (absolute error " << (negated ? "> " : "<= ") << bound << ")";
    stream->precision(precision);
  }
};

/// For Pointwise.
template <class F> auto approximate_pair(Approximately<F> rule) {
  return condition("are an almost-equal pair", "aren't an almost-equal pair",
                   [rule](const auto &both) {
                     Approximately<F> matcher = rule;
                     matcher.expected = widened(std::get<1>(both));
                     return matches(matcher, std::get<0>(both));
                   });
}

} // namespace internal

inline constexpr internal::Anything _;

#define GRIDTEST_CONDITION_(name, yes, no, test)                                                   \
  template <class = void> auto name() {                                                            \
    return internal::condition(yes, no, [](const auto &value) { return test; });                   \
  }
GRIDTEST_CONDITION_(IsNull, "is NULL", "isn't NULL", value == nullptr)
GRIDTEST_CONDITION_(NotNull, "isn't NULL", "is NULL", value != nullptr)
GRIDTEST_CONDITION_(IsTrue, "is true", "is false", static_cast<bool>(value))
GRIDTEST_CONDITION_(IsFalse, "is false", "is true", !static_cast<bool>(value))
GRIDTEST_CONDITION_(IsNan, "is NaN", "isn't NaN",
                    internal::Floating<double>::is_nan(internal::widened(value)))
#undef GRIDTEST_CONDITION_

#define GRIDTEST_FLOATING_MATCHERS_(name, type, nan_matches)                                       \
  inline internal::Approximately<type> name##Eq(internal::Real<type> expected) {                   \
    return {{}, expected, -1, nan_matches};                                                        \
  }                                                                                                \
  inline internal::Approximately<type> name##Near(internal::Real<type> expected,                   \
                                                  internal::Real<type> bound) {                    \
    if (!(bound >= 0))                                                                             \
      __gridtest_give_up(#name "Near needs a bound of 0 or more.");                                \
    return {{}, expected, bound, nan_matches};                                                     \
  }                                                                                                \
  template <class = void> auto name##Eq() { return internal::approximate_pair(name##Eq(0)); }      \
  template <class = void> auto name##Near(internal::Real<type> bound) {                            \
    return internal::approximate_pair(name##Near(0, bound));                                       \
  }
GRIDTEST_FLOATING_MATCHERS_(Float, float, false)
GRIDTEST_FLOATING_MATCHERS_(Double, double, false)
GRIDTEST_FLOATING_MATCHERS_(NanSensitiveFloat, float, true)
GRIDTEST_FLOATING_MATCHERS_(NanSensitiveDouble, double, true)
#undef GRIDTEST_FLOATING_MATCHERS_

template <class Predicate> auto Truly(Predicate predicate) {
  return internal::condition("satisfies the given predicate", "doesn't satisfy the given predicate",
                             predicate);
}

template <class M> internal::Negation<M> Not(M matcher) { return {{}, matcher}; }
template <class... Ms>
internal::Junction<internal::MatcherTuple<Ms...>, true> AllOf(Ms... matchers) {
  return {{}, {std::tuple<Ms...>(matchers...)}};
}
template <class... Ms>
internal::Junction<internal::MatcherTuple<Ms...>, false> AnyOf(Ms... matchers) {
  return {{}, {std::tuple<Ms...>(matchers...)}};
}

/// Defines a matcher `kind<List, flag>` of a list, for each way in which that can be given.
#define GRIDTEST_LIST_MATCHER_(name, kind, flag)                                                   \
  template <class Iterator> auto name(Iterator first, Iterator last) {                             \
    using List = internal::MatcherArray<typename std::iterator_traits<Iterator>::value_type>;      \
    return internal::kind<List, flag>{{}, {internal::copy_of(first, last)}};                       \
  }                                                                                                \
  template <class Range> auto name(const Range &matchers) {                                        \
    return name(std::begin(matchers), std::end(matchers));                                         \
  }                                                                                                \
  template <class M> auto name(std::initializer_list<M> matchers) {                                \
    return name(matchers.begin(), matchers.end());                                                 \
  }                                                                                                \
  template <class M> auto name(const M *matchers, size_t count) {                                  \
    return name(matchers, matchers + count);                                                       \
  }
GRIDTEST_LIST_MATCHER_(AllOfArray, Junction, true)
GRIDTEST_LIST_MATCHER_(AnyOfArray, Junction, false)

template <class First, class Second>
internal::Choice<First, Second> Conditional(bool is_first, First first, Second second) {
  return {{}, is_first, first, second};
}

template <class T> auto Ref(T &variable) {
  return internal::condition(
      "is the variable at", "isn't the variable at",
      [](const T &value, const void *place) { return std::addressof(value) == place; },
      static_cast<const void *>(std::addressof(variable)));
}

template <class T> Matcher<T> A() { return _; }
template <class T> Matcher<T> An() { return _; }
template <class T, class U> Matcher<T> TypedEq(const U &other) { return Eq(other); }
template <class T, class M> Matcher<T> MatcherCast(M matcher) { return matcher; }
template <class T, class U> Matcher<T> MatcherCast(Matcher<U> matcher) {
  return internal::Cast<U>{{}, matcher};
}
template <class T, class M> Matcher<T> SafeMatcherCast(M matcher) { return matcher; }
template <class M> M AllArgs(M matcher) { return matcher; }

} // namespace testing
GRIDTEST_END_HOST_DEVICE
