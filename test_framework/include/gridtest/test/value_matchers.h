// Matchers of single values, and those that combine other matchers.
#pragma once

#include <gridtest/test/matcher.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing {
namespace internal {

/// A test and the words for it, followed by the values that it holds.
template <class Test, class... Held> struct Condition : Described<Condition<Test, Held...>> {
  Condition(const char *yes, const char *no, Test test, Held... held)
      : yes(yes), no(no), test(test), held(held...) {}

  template <class T>
  bool MatchAndExplain(const T &value, MatchResultListener * /*listener*/) const {
    return std::apply([&](const Held &...each) { return static_cast<bool>(test(value, each...)); },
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

template <bool All, class... Ms> struct Junction : Described<Junction<All, Ms...>> {
  std::tuple<Ms...> parts;

  template <class T> bool MatchAndExplain(const T &value, MatchResultListener *listener) const {
    // The first part that settles the matter explains it.
    const auto settles = [&](const auto &part) {
      if (matches(part, value) == All)
        return false;
      if (listener->IsInterested())
        explain(part, value, listener);
      return true;
    };
    return std::apply([&](const Ms &...part) { return (settles(part) || ...); }, parts) != All;
  }
  void describe(bool negated, std::ostream *stream) const {
    const char *opening = "(";
    const auto add = [&](const auto &part) {
      *stream << std::exchange(opening, All != negated ? " and (" : " or (");
      internal::describe(part, negated, stream);
      *stream << ")";
    };
    std::apply([&](const Ms &...part) { (add(part), ...); }, parts);
  }
};

/// Matches what `get` takes from a value. `get` returns a pointer, null if there is no such part,
/// or with `ByValue` the part itself.
template <bool ByValue, class Get, class M> struct Part : Described<Part<ByValue, Get, M>> {
  const char *yes, *no, *found, *missing;
  Get get;
  M inner;

  template <class T> bool MatchAndExplain(const T &value, MatchResultListener *listener) const {
    if constexpr (ByValue) {
      return explain_part(inner, get(value), listener, found);
    } else {
      const auto *const part = get(value);
      if (!part)
        *listener << missing;
      return part && explain_part(inner, *part, listener, found);
    }
  }
  void describe(bool negated, std::ostream *stream) const {
    *stream << (negated && no ? no : yes);
    internal::describe(inner, negated && !no, stream);
  }
};

template <class Get, class M> auto part(const char *words, const char *found, Get get, M inner) {
  return Part<true, Get, M>{{}, words, nullptr, found, "", get, inner};
}

template <class First, class Second> struct BothFields : Described<BothFields<First, Second>> {
  First first;
  Second second;

  template <class T> bool MatchAndExplain(const T &value, MatchResultListener *listener) const {
    const bool first_matches = matches(first, value.first);
    if (first_matches && matches(second, value.second))
      return true;
    *listener << "whose " << (first_matches ? "second" : "first") << " field does not match";
    return false;
  }
  void describe(bool negated, std::ostream *stream) const {
    *stream << "has a first field that ";
    internal::describe(first, negated, stream);
    *stream << (negated ? ", or" : ", and") << " has a second field that ";
    internal::describe(second, negated, stream);
  }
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

inline bool same_text(Characters a, Characters b, bool ignore_case) {
  const auto folded = [&](char c) { return ignore_case && c >= 'A' && c <= 'Z' ? c + 32 : c; };
  if (!a.data || a.size != b.size)
    return false;
  for (size_t i = 0; i < a.size; ++i)
    if (folded(a.data[i]) != folded(b.data[i]))
      return false;
  return true;
}

} // namespace internal

inline constexpr internal::Anything _;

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
#pragma clang diagnostic pop
#undef GRIDTEST_RELATION_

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

#define GRIDTEST_TEXT_MATCHER_(name, yes, no, test)                                                \
  template <class String> auto name(const String &other) {                                         \
    return internal::condition(                                                                    \
        yes, no, [](internal::Characters text, internal::Characters part) { return test; },        \
        std::string(other));                                                                       \
  }
GRIDTEST_TEXT_MATCHER_(StrEq, "is equal to", "isn't equal to",
                       internal::same_text(text, part, false))
GRIDTEST_TEXT_MATCHER_(StrNe, "isn't equal to", "is equal to",
                       !internal::same_text(text, part, false))
GRIDTEST_TEXT_MATCHER_(StrCaseEq, "is equal to (ignoring case)", "isn't equal to (ignoring case)",
                       internal::same_text(text, part, true))
GRIDTEST_TEXT_MATCHER_(StrCaseNe, "isn't equal to (ignoring case)", "is equal to (ignoring case)",
                       !internal::same_text(text, part, true))
GRIDTEST_TEXT_MATCHER_(HasSubstr, "has substring", "has no substring", text.contains(part))
GRIDTEST_TEXT_MATCHER_(StartsWith, "starts with", "doesn't start with", text.has_at(0, part))
GRIDTEST_TEXT_MATCHER_(EndsWith, "ends with", "doesn't end with",
                       text.has_at(text.size - part.size, part))
GRIDTEST_TEXT_MATCHER_(MatchesRegex, "matches regular expression",
                       "doesn't match regular expression",
                       __gridtest_match_regex(part.data, text.data, text.size, true))
GRIDTEST_TEXT_MATCHER_(ContainsRegex, "contains regular expression",
                       "doesn't contain regular expression",
                       __gridtest_match_regex(part.data, text.data, text.size, false))
#undef GRIDTEST_TEXT_MATCHER_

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
template <class... Ms> internal::Junction<true, Ms...> AllOf(Ms... matchers) {
  return {{}, {matchers...}};
}
template <class... Ms> internal::Junction<false, Ms...> AnyOf(Ms... matchers) {
  return {{}, {matchers...}};
}
template <class First, class Second>
internal::BothFields<First, Second> Pair(First first, Second second) {
  return {{}, first, second};
}

template <class M> auto Pointee(M matcher) {
  const auto get = [](const auto &pointer) { return pointer ? &*pointer : nullptr; };
  return internal::Part<false, decltype(get), M>{{},
                                                 "points to a value that ",
                                                 "does not point to a value that ",
                                                 "which points to ",
                                                 "",
                                                 get,
                                                 matcher};
}
template <class M> auto Optional(M matcher) {
  const auto get = [](const auto &optional) { return optional ? &*optional : nullptr; };
  return internal::Part<false, decltype(get), M>{
      {}, "value ", nullptr, "whose value is ", "which is not engaged", get, matcher};
}
template <class Class, class T, class M> auto Field(T Class::*field, M matcher) {
  return internal::part(
      "is an object whose given field ", "whose given field is ",
      [field](const Class &object) -> const T & { return object.*field; }, matcher);
}
template <class Class, class Getter, class M> auto Property(Getter Class::*getter, M matcher) {
  return internal::part(
      "is an object whose given property ", "whose given property is ",
      [getter](const Class &object) -> decltype(auto) { return (object.*getter)(); }, matcher);
}
template <class Function, class M> auto ResultOf(Function function, M matcher) {
  return internal::part("is mapped by the given callable to a value that ",
                        "which is mapped by the given callable to ", function, matcher);
}
template <class M> auto Key(M matcher) {
  return internal::part(
      "has a key that ", "whose first field is ",
      [](const auto &pair) -> const auto & { return pair.first; }, matcher);
}

} // namespace testing
GRIDTEST_END_HOST_DEVICE
