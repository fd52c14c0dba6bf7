// Floating-point checks with a chosen tolerance, on one value or over a range of inputs.
//
// Whatever the tolerance: a NaN is close to every NaN and to nothing else, an infinity only to
// itself, and the two zeros are equal.
#pragma once

#include <gridtest/shared_logic/tolerance.h>
#include <gridtest/test/check_macros.h>
#include <gridtest/test/grid.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace gridtest {

/// Steps between neighbouring values of the actual value's type, to which the expected is rounded.
constexpr Tolerance ulps(int64_t count) { return {count, -1, -1}; }
/// A share of the expected value's size.
constexpr Tolerance relative(double share) { return {-1, share, -1}; }
constexpr Tolerance absolute(double distance) { return {-1, -1, distance}; }

/// Values from `first` to `last`, evenly spread among all that the type has between them.
template <class T> struct Inputs {
  T first;
  T last;
  uint64_t count;
};

/// `count` is an upper limit; by default every value is taken.
template <class T> constexpr Inputs<T> inputs(T first, T last, uint64_t count = UINT64_MAX) {
  return {first, last, count};
}

} // namespace gridtest

namespace testing::internal {

/// How far a value is from the expected one.
template <class T> class Deviation {
public:
  template <class Expected>
  Deviation(T actual, const Expected &expected, ::gridtest::Tolerance tolerance)
      : actual_(actual), rounded_(Floating<T>::nearest(expected)),
        expected_(static_cast<double>(widened(expected))), tolerance_(tolerance) {}

  bool is_close() const {
    __gridtest_exact();
    if (!is_finite())
      return Type::is_nan(actual_) ? Type::is_nan(rounded_)
                                   : Type::bits(actual_) == Type::bits(rounded_);
    return tolerance_.admits(ulps(), distance(), expected_);
  }

  /// Orders deviations, by the first kind of bound that is given.
  uint32_t badness() const {
    if (!is_finite())
      return UINT32_MAX;
    const double size = tolerance_.ulps >= 0       ? static_cast<double>(ulps())
                        : tolerance_.relative >= 0 ? share()
                                                   : distance();
    return static_cast<uint32_t>(__builtin_bit_cast(uint64_t, size) >> 31);
  }

  void describe(Stream text) const {
    if (!is_finite()) {
      text << "not close: a NaN or an infinity matches only its like";
      return;
    }
    text << "off by " << ulps() << " ULP, absolute ";
    text.value(distance()) << ", relative ";
    text.value(share());
  }

private:
  using Type = Floating<T>;

  bool is_finite() const { return Type::is_finite(actual_) && Type::is_finite(rounded_); }
  uint64_t ulps() const { return Type::ulps_apart(actual_, rounded_); }
  double distance() const {
    return __builtin_fabs(static_cast<double>(widened(actual_)) - expected_);
  }
  double share() const { return distance() == 0 ? 0 : distance() / __builtin_fabs(expected_); }

  T actual_;
  T rounded_;
  double expected_;
  ::gridtest::Tolerance tolerance_;
};

/// Prints a floating-point number with enough digits to identify it, and any other as an operand.
template <class Stored> Stream exactly(Stream text, const Stored &value) {
  using T = Plain<Stored>;
  if constexpr (is_one_of<T, float, double>)
    return text.scalar(__is_same(T, float) ? Tag::ExactFloat : Tag::FullDouble, scalar_bits(value));
  else
    return text.value(value);
}

/// The text of one of a macro's arguments.
inline Stream argument(Stream text, const char *source, unsigned index) {
  for (; index > 0; ++source)
    index -= *source == ::gridtest::protocol::k_source_separator;
  size_t size = 0;
  while (source[size] != 0 && source[size] != ::gridtest::protocol::k_source_separator)
    ++size;
  Wire{text.token, text.field}.sized(Tag::Text, source, size);
  return text;
}

template <class Actual, class Expected>
[[gnu::noinline]] void describe_pair(Stream text, const Actual &actual, const Expected &expected,
                                     ::gridtest::Tolerance tolerance) {
  exactly(text << "\n  Actual: ", actual);
  exactly(text << "\nExpected: ", expected) << "\nWhich is ";
  Deviation<Plain<Actual>>(actual, expected, tolerance).describe(text);
}

template <class Actual, class Expected>
Token check_close(GRIDTEST_SITE_, const Actual &actual, const Expected &expected,
                  ::gridtest::Tolerance tolerance) {
  if (Deviation<Plain<Actual>>(actual, expected, tolerance).is_close())
    return k_passed;
  const Stream text{fail(place, file, source), operand_field()};
  if (text.token != k_quiet) {
    argument(text << "Expected ", source, 0) << " to be within ";
    argument(argument(text, source, 2) << " of ", source, 1);
    describe_pair(text, actual, expected, tolerance);
  }
  return text.token;
}

template <class A, class B> Token check_bits(GRIDTEST_SITE_, const A &a, const B &b) {
  static_assert(__is_same(Plain<A>, Plain<B>), "bits can be compared only within one type");
  const uint64_t bits[] = {Floating<Plain<A>>::bits(a), Floating<Plain<A>>::bits(b)};
  if (bits[0] == bits[1])
    return k_passed;
  const Token token = fail(place, file, source);
  (exactly(Stream{token, operand_field(0)}, a) << " with bits ").scalar(Tag::Hex, bits[0]);
  (exactly(Stream{token, operand_field(1)}, b) << " with bits ").scalar(Tag::Hex, bits[1]);
  return token;
}

/// The order of the values of an integer or floating-point type.
template <class T> struct Ordinals {
  static constexpr uint64_t k_bias = std::is_signed_v<T> ? uint64_t{1} << 63 : 0;

  static uint64_t of(T value) {
    if constexpr (std::is_integral_v<T>)
      return static_cast<uint64_t>(value) + k_bias;
    else
      return Floating<T>::ordinal(value);
  }
  static T at(uint64_t ordinal) {
    if constexpr (std::is_integral_v<T>)
      return static_cast<T>(ordinal - k_bias);
    else
      return Floating<T>::from_ordinal(ordinal);
  }
};

/// Each thread of the grid takes its share of the inputs, and the loader sees to it that all did.
template <class T, class Function, class Reference>
Token check_sweep(GRIDTEST_SITE_, ::gridtest::Inputs<T> inputs, Function &&function,
                  Reference &&reference, ::gridtest::Tolerance tolerance) {
  const uint64_t first = Ordinals<T>::of(inputs.first), last = Ordinals<T>::of(inputs.last);
  if (first > last || inputs.count == 0)
    __gridtest_give_up("A sweep has no inputs: its range is backwards or its count is 0.");
  const uint64_t span = last - first;
  const uint64_t steps = inputs.count - 1 < span ? inputs.count - 1 : span;
  // The stride has a fraction of 64 bits, rounded up so that the last step reaches the end.
  const __uint128_t stride = steps == 0 ? 0 : ((__uint128_t{span} << 64) + (steps - 1)) / steps;

  using Result = Plain<std::decay_t<decltype(function(inputs.first))>>;
  uint64_t failures = 0;
  uint32_t worst = 0;
  T input{};
  Result actual{};
  std::decay_t<decltype(reference(input))> expected{};
  const uint64_t threads = ::gridtest::thread_count();
  for (uint64_t step = ::gridtest::thread_index(); step <= steps; step += threads) {
    const T x = Ordinals<T>::at(first + static_cast<uint64_t>(stride * step >> 64));
    const Result got = function(x);
    const auto wanted = reference(x);
    const Deviation<Result> deviation(got, wanted, tolerance);
    if (!deviation.is_close() && (failures++ == 0 || deviation.badness() > worst)) {
      worst = deviation.badness();
      input = x;
      actual = got;
      expected = wanted;
    }
  }
  if (threads > 1)
    __gridtest_fail_ranked(GRIDTEST_PLACE_(ReportKind::SweepShare, Severity::Note, place), file,
                           source, 0, 1);
  if (failures == 0)
    return k_passed;
  const Stream text{__gridtest_fail_ranked(place, file, source, worst, failures), operand_field()};
  if (text.token != k_quiet) {
    argument(text << "Expected ", source, 1) << " to be within ";
    argument(argument(text, source, 3) << " of ", source, 2) << " on " << steps + 1 << " inputs";
    exactly(text << "\n   Input: ", input);
    describe_pair(text, actual, expected, tolerance);
  }
  return text.token;
}

} // namespace testing::internal
GRIDTEST_END_HOST_DEVICE

#define GRIDTEST_CLOSE_(severity, actual, expected, tolerance)                                     \
  GRIDTEST_CHECK_(severity, Worded, check_close, #actual "\037" #expected "\037" #tolerance,       \
                  actual, expected, tolerance)
#define EXPECT_CLOSE(...) GRIDTEST_CLOSE_(Failure, __VA_ARGS__)
#define ASSERT_CLOSE(...) GRIDTEST_CLOSE_(Fatal, __VA_ARGS__)

#define EXPECT_BITS_EQ(a, b) GRIDTEST_BINARY_(Failure, Equal, check_bits, a, b)
#define ASSERT_BITS_EQ(a, b) GRIDTEST_BINARY_(Fatal, Equal, check_bits, a, b)

#define GRIDTEST_SWEEP_(severity, inputs, function, reference, tolerance)                          \
  GRIDTEST_CHECK_(severity, Sweep, check_sweep,                                                    \
                  #inputs "\037" #function "\037" #reference "\037" #tolerance, inputs, function,  \
                  reference, tolerance)
#define EXPECT_CLOSE_OVER(...) GRIDTEST_SWEEP_(Failure, __VA_ARGS__)
#define ASSERT_CLOSE_OVER(...) GRIDTEST_SWEEP_(Fatal, __VA_ARGS__)
