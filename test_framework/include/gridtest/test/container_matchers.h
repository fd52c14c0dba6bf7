// Matchers of arrays and of anything with `begin` and `end`.
#pragma once

#include <gridtest/test/value_matchers.h>
#include <initializer_list>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing {
namespace internal {

template <class Range> size_t size_of(const Range &range) {
  return static_cast<size_t>(std::distance(std::begin(range), std::end(range)));
}

inline void put_elements(std::ostream &stream, size_t count) {
  stream << count << (count == 1 ? " element" : " elements");
}

template <class M, class T>
void explain_element(const M &matcher, const T &element, size_t index, const char *verdict,
                     MatchResultListener *listener) {
  if (!listener->IsInterested())
    return;
  StringMatchResultListener inner;
  explain(matcher, element, &inner);
  *listener << "whose element #" << index << verdict << (inner.str().empty() ? "" : ", ")
            << inner.str();
}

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

template <class Range> auto copy_of(const Range &range) {
  return std::vector<std::decay_t<decltype(*std::begin(range))>>(std::begin(range),
                                                                 std::end(range));
}

template <class List, bool Ordered> struct Elements : Described<Elements<List, Ordered>> {
  List list;

  template <class Range>
  bool MatchAndExplain(const Range &range, MatchResultListener *listener) const {
    if (const size_t size = size_of(range); size != list.size()) {
      if (size != 0 && listener->IsInterested())
        put_elements(*(*listener << "which has ").stream(), size);
      return false;
    }
    if constexpr (Ordered)
      return match_in_order(range, listener);
    else
      return match_in_any_order(range, listener);
  }

  void describe(bool negated, std::ostream *stream) const {
    if (list.size() == 0) {
      *stream << (negated ? "isn't empty" : "is empty");
      return;
    }
    put_elements(*stream << (negated ? "doesn't have " : "has "), list.size());
    const bool each_negated = negated && Ordered;
    const bool single = list.size() == 1 && !each_negated;
    *stream << (single     ? " that "
                : !Ordered ? " where, in some order,\n"
                : negated  ? ", or\n"
                           : " where\n");
    for (size_t i = 0; i < list.size(); ++i) {
      if (!single)
        *stream << (i == 0 ? "" : each_negated ? ", or\n" : ",\n") << "element #" << i << " ";
      list.with(i, [&](const auto &matcher) { internal::describe(matcher, each_negated, stream); });
    }
  }

private:
  template <class Range>
  bool match_in_order(const Range &range, MatchResultListener *listener) const {
    size_t index = 0;
    bool matched = true;
    for (auto at = std::begin(range); matched && at != std::end(range); ++at, ++index)
      list.with(index, [&](const auto &matcher) {
        matched = matches(matcher, *at);
        if (!matched)
          explain_element(matcher, *at, index, " doesn't match", listener);
      });
    return matched;
  }

  /// Pairs elements with matchers along augmenting paths, since the first that fits may be needed
  /// by another element. The search is breadth-first: a device's stack is small.
  template <class Range>
  bool match_in_any_order(const Range &range, MatchResultListener *listener) const {
    const size_t size = list.size();
    const size_t none = size;
    std::vector<char> fits;
    for (const auto &element : range)
      for (size_t m = 0; m < size; ++m)
        list.with(m, [&](const auto &matcher) { fits.push_back(matches(matcher, element)); });

    std::vector<size_t> element_of(size, none), matcher_of(size, none);
    for (size_t start = 0; start < size; ++start) {
      std::vector<size_t> reached_from(size, none), queue(1, start);
      size_t free = none;
      for (size_t next = 0; next < queue.size() && free == none; ++next) {
        for (size_t m = 0; m < size && free == none; ++m) {
          if (!fits[queue[next] * size + m] || reached_from[m] != none)
            continue;
          reached_from[m] = queue[next];
          if (element_of[m] == none)
            free = m;
          else
            queue.push_back(element_of[m]);
        }
      }
      if (free == none) {
        *listener << "where no matcher is left for element #" << start;
        return false;
      }
      while (free != none) {
        element_of[free] = reached_from[free];
        free = std::exchange(matcher_of[reached_from[free]], free);
      }
    }
    return true;
  }
};

template <class M, bool Every> struct Quantifier : Described<Quantifier<M, Every>> {
  M inner;

  template <class Range>
  bool MatchAndExplain(const Range &range, MatchResultListener *listener) const {
    size_t index = 0;
    for (const auto &element : range) {
      if (matches(inner, element) != Every) {
        explain_element(inner, element, index, Every ? " doesn't match" : " matches", listener);
        return !Every;
      }
      ++index;
    }
    return Every;
  }
  void describe(bool negated, std::ostream *stream) const {
    if (Every)
      *stream << (negated ? "contains some element that " : "only contains elements that ");
    else
      *stream << (negated ? "doesn't contain any element that "
                          : "contains at least one element that ");
    internal::describe(inner, Every && negated, stream);
  }
};

template <class M> struct Size : Described<Size<M>> {
  M inner;

  template <class Range>
  bool MatchAndExplain(const Range &range, MatchResultListener *listener) const {
    const bool matched = matches(inner, size_of(range));
    *listener << "whose size " << size_of(range) << (matched ? " matches" : " doesn't match");
    return matched;
  }
  void describe(bool negated, std::ostream *stream) const {
    internal::describe(inner, negated, &(*stream << "size "));
  }
};

struct Emptiness : Described<Emptiness> {
  template <class Range>
  bool MatchAndExplain(const Range &range, MatchResultListener *listener) const {
    if (size_of(range) != 0)
      *listener << "whose size is " << size_of(range);
    return size_of(range) == 0;
  }
  void describe(bool negated, std::ostream *stream) const {
    *stream << (negated ? "isn't empty" : "is empty");
  }
};

template <class M, class T> struct Pairwise : Described<Pairwise<M, T>> {
  M inner;
  std::vector<T> others;

  template <class Range>
  bool MatchAndExplain(const Range &range, MatchResultListener *listener) const {
    if (size_of(range) != others.size()) {
      *listener << "which contains " << size_of(range) << " values";
      return false;
    }
    size_t index = 0;
    for (const auto &element : range) {
      const T &other = others[index];
      if (const auto pair = std::tie(element, other); !matches(inner, pair)) {
        if (listener->IsInterested())
          *listener << "where the value pair " << PrintToString(pair) << " at index #" << index
                    << " don't match";
        return false;
      }
      ++index;
    }
    return true;
  }
  void describe(bool negated, std::ostream *stream) const {
    *stream << (negated ? "not (" : "") << "contains " << others.size()
            << " values, where each value and its corresponding value in " << PrintToString(others)
            << " ";
    internal::describe(inner, false, stream);
    *stream << (negated ? ")" : "");
  }
};

template <bool Ordered, class M>
Elements<MatcherArray<M>, Ordered> elements(std::vector<M> matchers) {
  return {{}, {std::move(matchers)}};
}

} // namespace internal

#define GRIDTEST_ELEMENTS_ARE_(name, ordered)                                                      \
  template <class... Ms>                                                                           \
  internal::Elements<internal::MatcherTuple<Ms...>, ordered> name(Ms... matchers) {                \
    return {{}, {std::tuple<Ms...>(matchers...)}};                                                 \
  }                                                                                                \
  template <class Range> auto name##Array(const Range &matchers) {                                 \
    return internal::elements<ordered>(internal::copy_of(matchers));                               \
  }                                                                                                \
  template <class M> auto name##Array(std::initializer_list<M> matchers) {                         \
    return internal::elements<ordered>(internal::copy_of(matchers));                               \
  }                                                                                                \
  template <class M> auto name##Array(const M *matchers, size_t count) {                           \
    return internal::elements<ordered>(std::vector<M>(matchers, matchers + count));                \
  }
GRIDTEST_ELEMENTS_ARE_(ElementsAre, true)
GRIDTEST_ELEMENTS_ARE_(UnorderedElementsAre, false)
#undef GRIDTEST_ELEMENTS_ARE_

template <class Range> auto ContainerEq(const Range &other) { return ElementsAreArray(other); }
template <class M> internal::Quantifier<M, true> Each(M matcher) { return {{}, matcher}; }
template <class M> internal::Quantifier<M, false> Contains(M matcher) { return {{}, matcher}; }
template <class M> internal::Size<M> SizeIs(M matcher) { return {{}, matcher}; }
inline internal::Emptiness IsEmpty() { return {}; }

template <class M, class Range> auto Pointwise(M matcher, const Range &others) {
  using Element = typename decltype(internal::copy_of(others))::value_type;
  return internal::Pairwise<M, Element>{{}, matcher, internal::copy_of(others)};
}
template <class M, class T> auto Pointwise(M matcher, std::initializer_list<T> others) {
  return Pointwise(matcher, std::vector<T>(others));
}

} // namespace testing
GRIDTEST_END_HOST_DEVICE
