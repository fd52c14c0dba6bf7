// The functions whose results need no rounding: a number's parts, its neighbours, and remainders.
#pragma once

#include "startup/libc/decimal.h"

#include <limits.h>

namespace gridtest::startup::math {

inline double frexp(double x, int *exponent) {
  *exponent = 0;
  if (x == 0 || !__builtin_isfinite(x))
    return x;
  const Binary number = k_double.unpack(__builtin_bit_cast(uint64_t, x) & ~0ULL >> 1);
  const int width = 64 - __builtin_clzll(number.mantissa);
  *exponent = number.exponent + width;
  // The mantissa's leading bit adds one to the exponent's field.
  const uint64_t bits = (number.mantissa << (53 - width)) + (uint64_t{1021} << 52);
  return __builtin_copysign(__builtin_bit_cast(double, bits), x);
}

inline int ilogb(double x) {
  int exponent = 0;
  frexp(x, &exponent);
  return x == 0 ? INT_MIN : __builtin_isfinite(x) ? exponent - 1 : INT_MAX;
}

inline double logb(double x) {
  return x == 0 ? -__builtin_inf() : __builtin_isfinite(x) ? ilogb(x) : x * x;
}

template <class T> T modf(T x, T *whole) {
  *whole = __builtin_elementwise_trunc(x);
  return __builtin_elementwise_copysign(__builtin_isinf(x) ? 0 : x - *whole, x);
}

template <class T> T fdim(T x, T y) { return x <= y ? 0 : x - y; }

template <class Bits, class T> T step_towards(T x, T y) {
  if (!__builtin_islessgreater(x, y))
    return x == y ? y : x + y;
  if (x == 0)
    return __builtin_elementwise_copysign(__builtin_bit_cast(T, Bits{1}), y);
  return __builtin_bit_cast(T, __builtin_bit_cast(Bits, x) + ((x < y) == (x > 0) ? 1 : -1));
}
inline float nextafter(float x, float y) { return step_towards<int32_t>(x, y); }
inline double nextafter(double x, double y) { return step_towards<int64_t>(x, y); }

/// |x| divided by |y|, exactly: what remains, and the last bits of the quotient. Both are finite
/// and y is not zero.
[[gnu::noinline]] inline double divide_magnitudes(double x, double y, unsigned &quotient) {
  const Binary top = k_double.unpack(__builtin_bit_cast(uint64_t, __builtin_fabs(x)));
  const Binary bottom = k_double.unpack(__builtin_bit_cast(uint64_t, __builtin_fabs(y)));
  quotient = 0;
  if (top.exponent < bottom.exponent)
    return __builtin_fabs(x);
  // A remainder has at most 53 bits, so each step can bring down 11 more.
  uint64_t rest = top.mantissa;
  int left = top.exponent - bottom.exponent;
  for (int step = 0;; left -= step) {
    quotient = (quotient << step) + static_cast<unsigned>((rest << step) / bottom.mantissa);
    rest = (rest << step) % bottom.mantissa;
    if (left == 0)
      return __builtin_ldexp(static_cast<double>(rest), bottom.exponent);
    step = left < 11 ? left : 11;
  }
}

template <class T> T divide(T x, T y, bool to_nearest, int *signed_quotient) {
  *signed_quotient = 0;
  if (!__builtin_isfinite(x) || __builtin_isnan(y) || y == 0)
    return __builtin_nanf("");
  if (__builtin_isinf(y))
    return x;
  unsigned quotient = 0;
  double rest = divide_magnitudes(x, y, quotient);
  const double lacking = __builtin_fabs(y) - rest;
  if (to_nearest && (rest > lacking || (rest == lacking && quotient % 2 != 0))) {
    rest = -lacking;
    ++quotient;
  }
  const auto bits = static_cast<int>(quotient % 128);
  *signed_quotient = __builtin_signbit(x) == __builtin_signbit(y) ? bits : -bits;
  return static_cast<T>(__builtin_signbit(x) ? -rest : rest);
}

template <class T> T remquo(T x, T y, int *quotient) { return divide(x, y, true, quotient); }

template <class T> T remainder(T x, T y) {
  int unused = 0;
  return divide(x, y, true, &unused);
}

template <class T> T fmod(T x, T y) {
  int unused = 0;
  return divide(x, y, false, &unused);
}

} // namespace gridtest::startup::math
