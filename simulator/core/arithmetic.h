// The arithmetic of one lane, where the host's operators are not enough: directed rounding, the
// 16-bit formats, and conversions that saturate.
//
// Which NaN results is each instruction set's own business; these return some quiet NaN.
#pragma once

#include "gridtest/shared_logic/narrow_floats.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace gridtest::simulator {

enum class Rounding : uint8_t { Nearest, Zero, Down, Up };

// Correctly rounded, for `float` and `double`. Slower than the operators, which round to nearest.
template <typename F> F rounded_add(F a, F b, Rounding rounding);
template <typename F> F rounded_multiply(F a, F b, Rounding rounding);
template <typename F> F rounded_divide(F a, F b, Rounding rounding);
template <typename F> F rounded_fma(F a, F b, F c, Rounding rounding);
template <typename F> F rounded_sqrt(F a, Rounding rounding);

/// From `int64_t`, `uint64_t` or `double`, to `float` or `double`.
template <typename To, typename From> To rounded_convert(From value, Rounding rounding);

/// a * b + c, rounded so that narrowing the result to a 16-bit format rounds only once.
double fma_for_narrowing(double a, double b, double c);

/// The same for an integer that may have more digits than a `double`.
double integer_for_narrowing(uint64_t magnitude, bool negative);

using shared_logic::bfloat_to_float;
using shared_logic::half_to_float;

uint16_t to_half(double value, Rounding rounding = Rounding::Nearest);
uint16_t to_bfloat(double value, Rounding rounding = Rounding::Nearest);

/// Rounds to a whole number, keeping the sign of a zero.
template <typename F> F round_to_integral(F value, Rounding rounding) {
  switch (rounding) {
  case Rounding::Zero: return std::trunc(value);
  case Rounding::Down: return std::floor(value);
  case Rounding::Up: return std::ceil(value);
  case Rounding::Nearest: break;
  }
  return std::nearbyint(value);
}

/// Truncates and clamps to the integer's range. NaN gives 0.
template <typename Integer, typename F> Integer saturate_to(F value) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(value))
    return 0;
  if (value <= static_cast<F>(Limits::min()))
    return Limits::min();
  if (value >= static_cast<F>(Limits::max()))
    return Limits::max();
  return static_cast<Integer>(value);
}

/// Replaces a denormal by the zero of its sign.
template <typename F> F flush_denormal(F value) {
  return std::fabs(value) < std::numeric_limits<F>::min() ? std::copysign(F{0}, value) : value;
}

/// Clamps to [+0, 1]. NaN gives +0.
template <typename F> F clamp_to_unit(F value) { return value > 0 ? (value < 1 ? value : 1) : 0; }

/// IEEE 754 minimumNumber: a NaN loses, and -0 is below +0.
template <typename F> F minimum_number(F a, F b) {
  return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b;
}

/// IEEE 754 maximumNumber.
template <typename F> F maximum_number(F a, F b) {
  return std::isnan(b) || a > b || (a == b && std::signbit(b)) ? a : b;
}

} // namespace gridtest::simulator
