// Distances between floating-point numbers, of the language's types and the vendors'.
#pragma once

#include <gridtest/test/traits.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing::internal {

template <class T> struct Floating {
  static_assert(is_one_of<T, _Float16, __bf16, float, double> || is_vendor_float<T>,
                "this check takes _Float16, __bf16, float, double or a vendor's narrow float");

  using Bits =
      std::conditional_t<sizeof(T) <= 2, std::conditional_t<sizeof(T) == 1, uint8_t, uint16_t>,
                         std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>;
  static constexpr Format format() {
    return is_vendor_float<T>       ? Format(k_packing<T>.format)
           : __is_same(T, _Float16) ? k_half
           : sizeof(T) == 2         ? k_bfloat
           : sizeof(T) == 4         ? k_float
                                    : k_double;
  }
  static constexpr uint64_t k_sign = format().sign();

  // These look at bits, so that they hold under -ffast-math and where denormals are flushed.
  static uint64_t bits(T value) {
    __gridtest_exact();
    return __builtin_bit_cast(Bits, value);
  }
  static bool is_nan(T value) {
    constexpr Format k_format = format();
    return k_format.is_nan(bits(value));
  }
  static bool is_finite(T value) {
    constexpr Format k_format = format();
    return k_format.is_finite(bits(value));
  }

  template <class Other> static T nearest(const Other &value) {
    if constexpr (is_vendor_float<T>) {
      __gridtest_exact();
      constexpr Format k_format = format();
      const uint64_t rounded = nearest_bits(k_format, static_cast<double>(widened(value)));
      return __builtin_bit_cast(T, static_cast<Bits>(rounded));
    } else {
      return static_cast<T>(widened(value));
    }
  }

  /// The value's place among all values in order. Both zeros have the same.
  static uint64_t ordinal(T value) {
    const uint64_t size = bits(value) & ~k_sign;
    return bits(value) & k_sign ? k_sign - size : k_sign + size;
  }
  static T from_ordinal(uint64_t place) {
    return __builtin_bit_cast(
        T, static_cast<Bits>(place < k_sign ? (k_sign - place) | k_sign : place - k_sign));
  }

  static uint64_t ulps_apart(T a, T b) {
    return ordinal(a) < ordinal(b) ? ordinal(b) - ordinal(a) : ordinal(a) - ordinal(b);
  }

  /// GoogleTest's rule.
  static bool almost_equal(T a, T b) { return !is_nan(a) && !is_nan(b) && ulps_apart(a, b) <= 4; }
};

/// The tag that prints a `T` with all its digits.
template <class T>
inline constexpr Tag k_full_tag = __is_same(T, float)    ? Tag::FullFloat
                                  : __is_same(T, double) ? Tag::FullDouble
                                                         : k_scalar_tag<T>;

} // namespace testing::internal
GRIDTEST_END_HOST_DEVICE
