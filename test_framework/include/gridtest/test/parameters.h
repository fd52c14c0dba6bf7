// Value-parameterised tests.
//
// An instantiation is a kernel of its own, run on one thread. It makes its values once in a
// worker's life, and then either reports them all or selects one for the launches that follow.
#pragma once

#include <gridtest/test/test_macros.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing {

template <class T> struct TestParamInfo {
  TestParamInfo(const T &param, size_t index) : param(param), index(index) {}

  T param;
  size_t index;
};

struct PrintToStringParamName {
  template <class T> Message operator()(const TestParamInfo<T> &info) const {
    Message name;
    internal::print_tersely(name.text(), info.param);
    return name;
  }
};

template <class T> class WithParamInterface {
public:
  using ParamType = T;

  static const T &GetParam() {
    const void *const selected = *__gridtest_parameter();
    if (!selected)
      __gridtest_give_up("GetParam() has no value outside a TEST_P.");
    return *static_cast<const T *>(selected);
  }
};

template <class T> class TestWithParam : public Test, public WithParamInterface<T> {};

namespace internal {

/// A list of values. They last as long as the program, so copies of the list can share them.
template <class T> class ParamGenerator {
public:
  using ParamType = T;

  size_t size() const { return size_; }
  const T &operator[](size_t index) const { return *values_[index]; }

  template <class... Arguments> void add(const Arguments &...arguments) {
    if ((size_ & (size_ - 1)) == 0) { // Full at each power of two.
      const T **const larger = new const T *[size_ == 0 ? 1 : 2 * size_];
      for (size_t i = 0; i < size_; ++i)
        larger[i] = values_[i];
      delete[] values_;
      values_ = larger;
    }
    values_[size_++] = new T(arguments...);
  }

private:
  const T **values_ = nullptr;
  size_t size_ = 0;
};

template <class... Ts> struct ValueList {
  std::tuple<Ts...> values;

  template <class T> operator ParamGenerator<T>() const {
    return convert<T>(std::index_sequence_for<Ts...>());
  }
  template <class T, size_t... Index>
  ParamGenerator<T> convert(std::index_sequence<Index...> /*indices*/) const {
    ParamGenerator<T> generator;
    (generator.add(static_cast<T>(std::get<Index>(values))), ...);
    return generator;
  }
};

template <class T> ParamGenerator<T> as_list(const ParamGenerator<T> &list) { return list; }

template <class... Generators> struct Product {
  std::tuple<Generators...> generators;

  template <class... Ts> operator ParamGenerator<std::tuple<Ts...>>() const {
    static_assert(sizeof...(Ts) == sizeof...(Generators), "the tuple needs a type a generator");
    return combine<Ts...>(std::index_sequence_for<Ts...>());
  }

  /// The last generator changes fastest.
  template <class... Ts, size_t... Index>
  ParamGenerator<std::tuple<Ts...>> combine(std::index_sequence<Index...> /*indices*/) const {
    const std::tuple<ParamGenerator<Ts>...> lists(as_list<Ts>(std::get<Index>(generators))...);
    const size_t sizes[] = {std::get<Index>(lists).size()...};
    ParamGenerator<std::tuple<Ts...>> product;
    for (size_t n = 0; n < (sizes[Index] * ...); ++n) {
      size_t digits[sizeof...(Ts)];
      for (size_t i = sizeof...(Ts), rest = n; i-- > 0; rest /= sizes[i])
        digits[i] = rest % sizes[i];
      product.add(std::get<Index>(lists)[digits[Index]]...);
    }
    return product;
  }
};

struct IndexAsName {
  template <class T> size_t operator()(const TestParamInfo<T> &info) const { return info.index; }
};

template <class T> struct Instantiation {
  template <class Namer = IndexAsName>
  static const void *make(const ParamGenerator<T> &values, Namer namer = {}) {
    if (__gridtest_context()->action == ::gridtest::protocol::Action::List) {
      for (size_t i = 0; i < values.size(); ++i) {
        const Token token = __gridtest_note(GRIDTEST_AT_(Parameter, Note, 0), nullptr, nullptr);
        Stream{token, operand_field(0)}.value(values[i]);
        Stream{token, operand_field(1)} << namer(TestParamInfo<T>(values[i], i));
      }
    }
    return new ParamGenerator<T>(values);
  }

  static void select(const void *made) {
    const auto &values = *static_cast<const ParamGenerator<T> *>(made);
    const ::gridtest::protocol::TestContext &context = *__gridtest_context();
    if (context.action != ::gridtest::protocol::Action::Select)
      return;
    if (context.index >= values.size())
      __gridtest_give_up("The generator gave fewer values than when the tests were listed.");
    *__gridtest_parameter() = __builtin_addressof(values[context.index]);
  }
};

} // namespace internal

template <class... Ts> internal::ValueList<Ts...> Values(Ts... values) { return {{values...}}; }

template <class Iterator> auto ValuesIn(Iterator first, Iterator last) {
  internal::ParamGenerator<typename std::iterator_traits<Iterator>::value_type> generator;
  for (; first != last; ++first)
    generator.add(*first);
  return generator;
}
template <class T, size_t N> auto ValuesIn(const T (&array)[N]) {
  return ValuesIn(array, array + N);
}
template <class Container> auto ValuesIn(const Container &container) {
  return ValuesIn(container.begin(), container.end());
}

template <class T, class Step = int>
internal::ParamGenerator<T> Range(T first, T end, Step step = 1) {
  internal::ParamGenerator<T> generator;
  for (T value = first; value < end; value = static_cast<T>(value + step))
    generator.add(value);
  return generator;
}

template <class T = bool> internal::ParamGenerator<T> Bool() { return Values(T(false), T(true)); }

template <class... Generators>
internal::Product<Generators...> Combine(const Generators &...generators) {
  return {{generators...}};
}

} // namespace testing
GRIDTEST_END_HOST_DEVICE

#define TEST_P(suite, name, ...) GRIDTEST_FIXTURE_TEST_(ValueTest, suite, name, __VA_ARGS__)

#define INSTANTIATE_TEST_SUITE_P(prefix, suite, ...)                                               \
  GRIDTEST_INTERNAL_ void gridtest_values_##prefix##_##suite() {                                   \
    using gridtest_Instantiation = ::testing::internal::Instantiation<suite::ParamType>;           \
    static const void *gridtest_made = nullptr;                                                    \
    if (!gridtest_made)                                                                            \
      gridtest_made = gridtest_Instantiation::make(__VA_ARGS__);                                   \
    gridtest_Instantiation::select(gridtest_made);                                                 \
  }                                                                                                \
  GRIDTEST_ANCHOR_ void gridtest_anchor_##prefix##_##suite() {                                     \
    GRIDTEST_DECLARE_(GRIDTEST_HEAD_(Instantiation, __COUNTER__, 0, 0), #prefix, #suite, nullptr,  \
                      __FILE__, &gridtest_values_##prefix##_##suite, nullptr, nullptr, nullptr,    \
                      &::testing::internal::type_tag<suite>);                                      \
  }                                                                                                \
  static_assert(true)

#define INSTANTIATE_TEST_CASE_P INSTANTIATE_TEST_SUITE_P
