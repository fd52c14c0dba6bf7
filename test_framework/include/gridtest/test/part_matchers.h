// Matchers of what a value holds, points to or comes to.
#pragma once

#include <gridtest/test/value_matchers.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing {
namespace internal {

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

/// A pointer to the object will do for it, and a null one matches nothing.
template <class Class, class Inner> struct Member : Described<Member<Class, Inner>> {
  Inner inner;

  bool MatchAndExplain(const Class &object, MatchResultListener *listener) const {
    return explain(inner, object, listener);
  }
  bool MatchAndExplain(const Class *object, MatchResultListener *listener) const {
    return object && explain(inner, *object, listener);
  }
  void describe(bool negated, std::ostream *stream) const {
    internal::describe(inner, negated, stream);
  }
};

template <class Class, class Inner> Member<Class, Inner> member(Inner inner) { return {{}, inner}; }

/// Puts a name of the user's before a matcher's description.
template <class M> struct Named : Described<Named<M>> {
  std::string name;
  M inner;

  template <class T> bool MatchAndExplain(const T &value, MatchResultListener *listener) const {
    return explain(inner, value, listener);
  }
  void describe(bool negated, std::ostream *stream) const {
    internal::describe(inner, negated, &(*stream << "`" << name << "` "));
  }
};

template <class M> Named<M> named(const std::string &name, M inner) { return {{}, name, inner}; }

/// References to all that a structured binding would name.
#define GRIDTEST_FIELDS_(count, ...)                                                               \
  template <class T> auto fields_of(const T &object, std::integral_constant<size_t, count>) {      \
    const auto &[__VA_ARGS__] = object;                                                            \
    return std::tie(__VA_ARGS__);                                                                  \
  }
GRIDTEST_FIELDS_(1, a)
GRIDTEST_FIELDS_(2, a, b)
GRIDTEST_FIELDS_(3, a, b, c)
GRIDTEST_FIELDS_(4, a, b, c, d)
GRIDTEST_FIELDS_(5, a, b, c, d, e)
GRIDTEST_FIELDS_(6, a, b, c, d, e, f)
GRIDTEST_FIELDS_(7, a, b, c, d, e, f, g)
GRIDTEST_FIELDS_(8, a, b, c, d, e, f, g, h)
GRIDTEST_FIELDS_(9, a, b, c, d, e, f, g, h, i)
GRIDTEST_FIELDS_(10, a, b, c, d, e, f, g, h, i, j)
GRIDTEST_FIELDS_(11, a, b, c, d, e, f, g, h, i, j, k)
GRIDTEST_FIELDS_(12, a, b, c, d, e, f, g, h, i, j, k, l)
GRIDTEST_FIELDS_(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
GRIDTEST_FIELDS_(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
GRIDTEST_FIELDS_(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
GRIDTEST_FIELDS_(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
#undef GRIDTEST_FIELDS_

template <class... Ms> struct Fields : Described<Fields<Ms...>> {
  MatcherTuple<Ms...> list;

  template <class T> bool MatchAndExplain(const T &object, MatchResultListener *listener) const {
    return match(fields_of(object, std::integral_constant<size_t, sizeof...(Ms)>()), listener,
                 std::index_sequence_for<Ms...>());
  }
  void describe(bool negated, std::ostream *stream) const {
    for (size_t i = 0; i < list.size(); ++i) {
      *stream << (i == 0 ? "" : negated ? ", or " : ", and ") << "has field #" << i << " that ";
      list.with(i, [&](const auto &matcher) { internal::describe(matcher, negated, stream); });
    }
  }

private:
  template <class Tuple, size_t... Index>
  bool match(const Tuple &fields, MatchResultListener *listener,
             std::index_sequence<Index...> /*all*/) const {
    return ((matches(std::get<Index>(list.matchers), std::get<Index>(fields)) ||
             (*listener << "whose field #" << Index << " does not match", false)) &&
            ...);
  }
};

/// The part that `get` points to, if the object holds one.
template <class Get, class M> auto held(Get get, M inner) {
  return Part<false, Get, M>{{},
                             "holds a value of the given type that ",
                             "holds no value of the given type that ",
                             "whose value is ",
                             "whose value is of another type",
                             get,
                             inner};
}

} // namespace internal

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
template <class T, class M> auto VariantWith(M matcher) {
  return internal::held(
      [](const auto &variant) {
        using std::get, std::holds_alternative;
        return holds_alternative<T>(variant) ? std::addressof(get<T>(variant)) : nullptr;
      },
      matcher);
}
template <class T, class M> auto AnyWith(M matcher) {
  return internal::held(
      [](const auto &any) {
        using std::any_cast;
        return any_cast<T>(&any);
      },
      matcher);
}
template <class M> auto Address(M matcher) {
  return internal::part(
      "has an address that ", "which is at ",
      [](const auto &value) { return std::addressof(value); }, matcher);
}
template <class M> auto Pointer(M matcher) {
  return internal::part(
      "is a pointer that ", "which is ",
      [](const auto &pointer) {
        if constexpr (std::is_pointer_v<std::decay_t<decltype(pointer)>>)
          return pointer;
        else
          return pointer.get();
      },
      matcher);
}
template <class Class, class T, class M> auto Field(T Class::*field, M matcher) {
  return internal::member<Class>(internal::part(
      "is an object whose given field ", "whose given field is ",
      [field](const Class &object) -> const T & { return object.*field; }, matcher));
}
template <class Class, class Getter, class M> auto Property(Getter Class::*getter, M matcher) {
  return internal::member<Class>(internal::part(
      "is an object whose given property ", "whose given property is ",
      [getter](const Class &object) -> decltype(auto) { return (object.*getter)(); }, matcher));
}
template <class... Ms> internal::Fields<Ms...> FieldsAre(Ms... matchers) {
  return {{}, {std::tuple<Ms...>(matchers...)}};
}
template <size_t... Index, class M> auto Args(M matcher) {
  return internal::part(
      "is a tuple whose chosen fields ", "whose chosen fields are ",
      [](const auto &tuple) { return std::tie(std::get<Index>(tuple)...); }, matcher);
}
template <class T, class Measure, class M> auto DistanceFrom(T target, Measure measure, M matcher) {
  return internal::part(
      "is at a distance from the target that ", "whose distance is ",
      [=](const auto &value) { return measure(value, target); }, matcher);
}
template <class T, class M> auto DistanceFrom(T target, M matcher) {
  return DistanceFrom(
      target,
      [](const auto &a, const auto &b) {
        using std::abs;
        return abs(a - b);
      },
      matcher);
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

template <class Member, class M> auto Field(const std::string &name, Member field, M matcher) {
  return Field(field, internal::named(name, matcher));
}
template <class Member, class M> auto Property(const std::string &name, Member getter, M matcher) {
  return Property(getter, internal::named(name, matcher));
}
template <class Function, class M>
auto ResultOf(const std::string &name, Function function, M matcher) {
  return ResultOf(function, internal::named(name, matcher));
}

} // namespace testing
GRIDTEST_END_HOST_DEVICE
