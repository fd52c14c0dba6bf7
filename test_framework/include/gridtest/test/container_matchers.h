// Matchers of arrays and of anything with `begin` and `end`.
#pragma once

#include <gridtest/test/part_matchers.h>
#include <initializer_list>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing {
namespace internal {

GRIDTEST_TRAIT_(has_ends, std::begin(value) != std::end(value));

template <class Range> size_t size_of(const Range &range) {
  if constexpr (has_ends<Range>)
    return static_cast<size_t>(std::distance(std::begin(range), std::end(range)));
  else
    return range.size();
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

/// Pairs each row with a column of its own that it fits, and returns the first row for which none
/// is left, or else `rows`. The first column that fits may be needed by another row, so this
/// follows augmenting paths. The search is breadth-first: a device's stack is small.
template <class Fits> size_t first_unpaired(size_t rows, size_t columns, Fits fits) {
  constexpr size_t k_none = ~size_t{0};
  std::vector<size_t> row_of(columns, k_none), column_of(rows, k_none);
  for (size_t start = 0; start < rows; ++start) {
    std::vector<size_t> reached_from(columns, k_none), queue(1, start);
    size_t free = k_none;
    for (size_t next = 0; next < queue.size() && free == k_none; ++next) {
      for (size_t column = 0; column < columns && free == k_none; ++column) {
        if (!fits(queue[next], column) || reached_from[column] != k_none)
          continue;
        reached_from[column] = queue[next];
        if (row_of[column] == k_none)
          free = column;
        else
          queue.push_back(row_of[column]);
      }
    }
    if (free == k_none)
      return start;
    while (free != k_none) {
      row_of[free] = reached_from[free];
      free = std::exchange(column_of[reached_from[free]], free);
    }
  }
  return rows;
}

/// Whether each element has a matcher of its own, or else each matcher an element.
template <bool EachElement, class List, class Range>
bool pair_off(const List &list, const Range &range, MatchResultListener *listener) {
  std::vector<char> fits;
  for (const auto &element : range)
    for (size_t m = 0; m < list.size(); ++m)
      list.with(m, [&](const auto &matcher) { fits.push_back(matches(matcher, element)); });
  const size_t rows = EachElement ? size_of(range) : list.size();
  const size_t unpaired = first_unpaired(
      rows, EachElement ? list.size() : size_of(range), [&](size_t row, size_t column) {
        return fits[EachElement ? row * list.size() + column : column * list.size() + row];
      });
  if (unpaired != rows)
    *listener << (EachElement ? "where no matcher is left for element #"
                              : "where no element is left for matcher #")
              << unpaired;
  return unpaired == rows;
}

template <class List, bool IsSubset> struct Inclusion : Described<Inclusion<List, IsSubset>> {
  List list;

  template <class Range>
  bool MatchAndExplain(const Range &range, MatchResultListener *listener) const {
    return pair_off<IsSubset>(list, range, listener);
  }
  void describe(bool negated, std::ostream *stream) const {
    *stream << (negated ? "isn't" : "is") << (IsSubset ? " a subset" : " a superset") << " of:";
    for (size_t i = 0; i < list.size(); ++i)
      list.with(i, [&](const auto &matcher) {
        internal::describe(matcher, false, &(*stream << "\n#" << i << ", which "));
      });
  }
};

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
      return pair_off<true>(list, range, listener);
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
};

template <class M, bool Every> struct Quantifier : Described<Quantifier<M, Every>> {
  M inner;

  template <class Count, bool IsContains = !Every, class = std::enable_if_t<IsContains>>
  auto Times(Count count) const {
    const auto matching = [matcher = inner](const auto &range) {
      size_t found = 0;
      for (const auto &element : range)
        found += matches(matcher, element);
      return found;
    };
    return part("has a number of matching elements that ", "whose number of them is ", matching,
                count);
  }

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
  bool MatchAndExplain(const char *text, MatchResultListener * /*listener*/) const {
    return *text == 0;
  }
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

/// A matcher of pairs, with the second given.
template <class M, class T> struct AgainstOne : Described<AgainstOne<M, T>> {
  M inner;
  T other;

  template <class U> bool MatchAndExplain(const U &value, MatchResultListener *listener) const {
    return explain(inner, std::tie(value, other), listener);
  }
  void describe(bool negated, std::ostream *stream) const {
    internal::describe(inner, negated, &(*stream << "and " << PrintToString(other) << " "));
  }
};

/// A map's keys are constant, and its elements could not be sorted.
template <class T> struct Sortable {
  using type = T;
};
template <class K, class V> struct Sortable<std::pair<const K, V>> {
  using type = std::pair<K, V>;
};

} // namespace internal

template <class... Ms>
internal::Elements<internal::MatcherTuple<Ms...>, true> ElementsAre(Ms... matchers) {
  return {{}, {std::tuple<Ms...>(matchers...)}};
}
template <class... Ms>
internal::Elements<internal::MatcherTuple<Ms...>, false> UnorderedElementsAre(Ms... matchers) {
  return {{}, {std::tuple<Ms...>(matchers...)}};
}
GRIDTEST_LIST_MATCHER_(ElementsAreArray, Elements, true)
GRIDTEST_LIST_MATCHER_(UnorderedElementsAreArray, Elements, false)
GRIDTEST_LIST_MATCHER_(IsSubsetOf, Inclusion, true)
GRIDTEST_LIST_MATCHER_(IsSupersetOf, Inclusion, false)

namespace internal {

GRIDTEST_TRAIT_(is_hashed, sizeof(typename T::hasher *));
GRIDTEST_TRAIT_(has_own_equality, value.begin(), T(value), value == value);

/// A container may have more to compare than its elements.
template <class Range, class Elements> struct SameContainer : Elements {
  Range expected;

  template <class T> bool MatchAndExplain(const T &value, MatchResultListener *listener) const {
    if constexpr (std::is_same_v<T, Range>)
      return Elements::MatchAndExplain(value, listener) && value == expected;
    else
      return Elements::MatchAndExplain(value, listener);
  }
};

} // namespace internal

template <class Range> auto ContainerEq(const Range &other) {
  const auto elements = [&] {
    if constexpr (internal::is_hashed<Range>)
      return UnorderedElementsAreArray(other);
    else
      return ElementsAreArray(other);
  };
  if constexpr (internal::has_own_equality<Range>)
    return internal::SameContainer<Range, decltype(elements())>{elements(), other};
  else
    return elements();
}
template <class M> internal::Quantifier<M, true> Each(M matcher) { return {{}, matcher}; }
template <class M> internal::Quantifier<M, false> Contains(M matcher) { return {{}, matcher}; }
template <class M> internal::Size<M> SizeIs(M matcher) { return {{}, matcher}; }
template <class M> internal::Size<M> BeginEndDistanceIs(M matcher) { return {{}, matcher}; }
inline internal::Emptiness IsEmpty() { return {}; }

template <class M, class Range> auto Pointwise(M matcher, const Range &others) {
  using Element = typename decltype(internal::copy_of(others))::value_type;
  return internal::Pairwise<M, Element>{{}, matcher, internal::copy_of(others)};
}
template <class M, class T> auto Pointwise(M matcher, std::initializer_list<T> others) {
  return Pointwise(matcher, std::vector<T>(others));
}

template <class M, class Range> auto UnorderedPointwise(M matcher, const Range &others) {
  std::vector<internal::AgainstOne<M, std::decay_t<decltype(*std::begin(others))>>> each;
  for (const auto &other : others)
    each.push_back({{}, matcher, other});
  return UnorderedElementsAreArray(each);
}
template <class M, class T> auto UnorderedPointwise(M matcher, std::initializer_list<T> others) {
  return UnorderedPointwise(matcher, std::vector<T>(others));
}

template <class Less, class M> auto WhenSortedBy(Less less, M matcher) {
  const auto sorted = [less](const auto &range) {
    using Element = typename internal::Sortable<std::decay_t<decltype(*std::begin(range))>>::type;
    std::vector<Element> copy(std::begin(range), std::end(range));
    // Unlike std::sort, these need no recursion.
    std::make_heap(copy.begin(), copy.end(), less);
    std::sort_heap(copy.begin(), copy.end(), less);
    return copy;
  };
  return internal::part("once sorted ", "which sorts to ", sorted, matcher);
}
template <class M> auto WhenSorted(M matcher) { return WhenSortedBy(std::less<>(), matcher); }

} // namespace testing
GRIDTEST_END_HOST_DEVICE
