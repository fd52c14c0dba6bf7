// libclc's functions, with C's answers where libclc gives others.
//
// libclc flushes some float denormals, drops the sign of some zeros, and indexes some tables with
// a NaN converted to an integer, which is far from zero on NVIDIA hardware.
#pragma once

#include "startup/libc/decimal.h"
#include "startup/math/libclc.h"

namespace gridtest::startup::corrected {

using clc::fdim;
using clc::frexp;
using clc::hypot;
using clc::ilogb;
using clc::modf;
using clc::nextafter;

#define KEEP_NAN(name)                                                                             \
  template <class T> T name(T x) { return __builtin_isnan(x) ? x : clc::name(x); }
#define KEEP_NAN_AND_ZERO(name)                                                                    \
  template <class T> T name(T x) { return __builtin_isnan(x) || x == 0 ? x : clc::name(x); }

// clang-format off
KEEP_NAN(acos) KEEP_NAN(acosh) KEEP_NAN(cos) KEEP_NAN(cosh) KEEP_NAN(erfc) KEEP_NAN(exp)
KEEP_NAN(exp10) KEEP_NAN(exp2) KEEP_NAN(lgamma) KEEP_NAN(log) KEEP_NAN(log10) KEEP_NAN(log2)
KEEP_NAN(logb)
KEEP_NAN_AND_ZERO(asin) KEEP_NAN_AND_ZERO(asinh) KEEP_NAN_AND_ZERO(atan) KEEP_NAN_AND_ZERO(atanh)
KEEP_NAN_AND_ZERO(cbrt) KEEP_NAN_AND_ZERO(erf) KEEP_NAN_AND_ZERO(expm1) KEEP_NAN_AND_ZERO(log1p)
KEEP_NAN_AND_ZERO(sin) KEEP_NAN_AND_ZERO(sinh) KEEP_NAN_AND_ZERO(tan) KEEP_NAN_AND_ZERO(tanh)
// clang-format on

#undef KEEP_NAN
#undef KEEP_NAN_AND_ZERO

                        template <class T>
                        T atan2(T y, T x) {
  return __builtin_isunordered(y, x) ? y + x : clc::atan2(y, x);
}

/// Past 2^64 every exponent is even and the result is 0, 1 or infinite, but libclc overflows.
template <class T> T pow(T x, T y) {
  constexpr T k_limit = 0x1p64;
  const bool huge = __builtin_elementwise_abs(y) > k_limit;
  return clc::pow(x, huge ? __builtin_elementwise_copysign(T(__builtin_inf()), y) : y);
}

/// libclc takes exp(lgamma(x)), which magnifies the error hundreds of times. Here that is done only
/// between 1 and 2, and the factors that lead there are multiplied with twice the precision.
inline double tgamma(double x) {
#pragma clang fp contract(off)
  if (__builtin_fabs(x) < 0x1p-60)
    return 1 / x;
  if (__builtin_isnan(x) || (x < 0 && x == __builtin_floor(x)))
    return __builtin_nan("");
  if (x > 172)
    return __builtin_inf();
  if (x < -190)
    return __builtin_floor(x / 2) * 2 == __builtin_floor(x) ? 0.0 : -0.0;
  const bool rising = x < 1;
  double high = 0x1p-500;
  double low = 0;
  while (x < 1 || x > 2) {
    const double factor = rising ? x++ : --x;
    const double product = high * factor;
    low = __builtin_fma(low, factor, __builtin_fma(high, factor, -product));
    high = product;
  }
  const double core = clc::exp(clc::lgamma(x));
  return rising ? core / (high + low) * 0x1p-500 : core * (high + low) * 0x1p500;
}

/// The square of a normal number reaches the denormal results.
inline float exp(float x) {
  const bool tiny = x < -87;
  const float root = exp<float>(tiny ? x / 2 : x);
  return tiny ? root * root : root;
}

// Every float is a normal double, so these are computed as doubles.
inline float erfc(float x) { return static_cast<float>(erfc<double>(x)); }
inline float lgamma(float x) { return static_cast<float>(lgamma<double>(x)); }
inline float tgamma(float x) { return static_cast<float>(tgamma(double{x})); }

/// |x| divided by |y|, exactly: what remains, and the last bits of the quotient. Both are finite
/// and y is not zero. libclc's division loses denormal floats, and the quotient of the largest x.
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

} // namespace gridtest::startup::corrected
