// The circular functions and their inverses.
#pragma once

#include "startup/math/exact.h"
#include "startup/math/wide.h"

namespace gridtest::startup::math {

inline constexpr Wide k_half_pi{0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54};
inline constexpr double k_rest_of_half_pi = -0x1.f1976b7ed8fbcp-110;
inline constexpr Wide k_pi{2 * k_half_pi.high, 2 * k_half_pi.low};

/// The bits of 2/pi, after 64 zeros.
inline constexpr uint64_t k_two_over_pi[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
    0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
    0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};

struct Angle {
  Wide rest; ///< At most about pi/4 either way.
  unsigned quarter_turns;
};

/// Payne and Hanek's reduction. Of x times 2/pi only the fraction and two bits before it matter, so
/// only 192 bits of 2/pi do.
inline Angle reduce_large(double x) {
  const Binary number = k_double.unpack(__builtin_bit_cast(uint64_t, x));
  const int word = (number.exponent + 62) / 64, shift = (number.exponent + 62) % 64;
  const auto times = [&](int index) {
    const uint64_t *const bits = k_two_over_pi + word + index;
    return __uint128_t{number.mantissa} * (bits[0] << shift | bits[1] >> 1 >> (63 - shift));
  };
  const __uint128_t turns = (times(0) << 64) + times(1) + (times(2) >> 64);
  const __uint128_t fraction = turns << 2;
  const auto piece = [&](int index) { return static_cast<uint32_t>(fraction >> 32 * index); };
  const Wide quarters = sum(0x1p-32 * static_cast<int32_t>(piece(3)), 0x1p-64 * piece(2)) +
                        sum(0x1p-96 * piece(1), 0x1p-128 * piece(0));
  return {quarters * k_half_pi, static_cast<unsigned>(turns >> 126) + (piece(3) >> 31)};
}

/// For a finite x that is not negative.
[[gnu::noinline]] inline Angle reduce(double x) {
  if (x >= 0x1p30)
    return reduce_large(x);
  const double turns = __builtin_rint(x * (1 / k_half_pi.high));
  return {Wide{__builtin_fma(-turns, k_half_pi.high, x)} - product(turns, k_half_pi.low) -
              Wide{turns * k_rest_of_half_pi},
          static_cast<unsigned>(turns)};
}

constexpr double sine_term(int n) { return inverse_factorial(2 * n + 1); }
constexpr double cosine_term(int n) { return inverse_factorial(2 * n); }

[[gnu::noinline]] inline Wide sine(Angle angle) {
  const auto [x, rest] = angle.rest;
  const Wide square = product(x, x);
  const double y = -square.high;
  const Wide value =
      angle.quarter_turns % 2 == 0
          ? with_rest(x, __builtin_fma(x * y, series<sine_term, 1, 10>(y), rest + rest * y / 2))
          : sum(1, y / 2) + Wide{__builtin_fma(y * y, series<cosine_term, 2, 10>(y),
                                               -(square.low / 2 + rest * x))};
  return angle.quarter_turns % 4 < 2 ? value : -value;
}

inline Wide cosine(Angle angle) { return sine({angle.rest, angle.quarter_turns + 1}); }

inline double sin(double x) {
  return __builtin_isfinite(x) ? __builtin_copysign(1.0, x) * sine(reduce(__builtin_fabs(x))).high
                               : k_nan;
}

inline double cos(double x) {
  return __builtin_isfinite(x) ? cosine(reduce(__builtin_fabs(x))).high : k_nan;
}

inline double tan(double x) {
  if (!__builtin_isfinite(x))
    return k_nan;
  const Angle angle = reduce(__builtin_fabs(x));
  return __builtin_copysign(1.0, x) * (sine(angle) / cosine(angle)).high;
}

inline constexpr Wide k_arctangents_of_quarters[] = {{0},
                                                     {0x1.f5b75f92c80ddp-3, 0x1.8ab6e3cf7afbdp-57},
                                                     {0x1.dac670561bb4fp-2, 0x1.a2b7f222f65e2p-56},
                                                     {0x1.4978fa3269ee1p-1, 0x1.2419a87f2a458p-56},
                                                     {0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55}};

/// From 0 to 1: that of the nearest quarter, and of the small angle between the two.
inline Wide arctangent(Wide x) {
  const double quarters = __builtin_rint(4 * x.high);
  const Wide near{quarters / 4}, small = (x - near) / (Wide{1} + x * near);
  const double y = -small.high * small.high;
  return k_arctangents_of_quarters[static_cast<int>(quarters)] +
         with_rest(small.high,
                   __builtin_fma(small.high * y, series<inverse_odd, 1, 10>(y), small.low));
}

[[gnu::noinline]] inline double atan2(double y, double x) {
  if (__builtin_isunordered(y, x))
    return k_nan;
  const double across = __builtin_fabs(x), up = __builtin_fabs(y);
  const double less = __builtin_fmin(across, up), more = __builtin_fmax(across, up);
  Wide angle = arctangent(less == k_infinity                ? Wide{1}
                          : less == 0 || more == k_infinity ? Wide{0}
                                                            : Wide{less} / Wide{more});
  if (up > across)
    angle = k_half_pi - angle;
  return __builtin_copysign((__builtin_signbit(x) ? k_pi - angle : angle).high, y);
}

inline double atan(double x) { return atan2(x, 1); }
inline double asin(double x) { return atan2(x, __builtin_sqrt(__builtin_fma(-x, x, 1))); }
inline double acos(double x) { return atan2(__builtin_sqrt(__builtin_fma(-x, x, 1)), x); }

/// Scaled, so that neither square overflows or is lost.
inline double hypot(double x, double y) {
  if (__builtin_isinf(x) || __builtin_isinf(y))
    return k_infinity;
  const double more = __builtin_fmax(__builtin_fabs(x), __builtin_fabs(y));
  const double scale = more > 0x1p400 ? 0x1p-600 : more < 0x1p-400 ? 0x1p600 : 1;
  x *= scale;
  y *= scale;
  return __builtin_sqrt((product(x, x) + product(y, y)).high) / scale;
}

} // namespace gridtest::startup::math
