// Exponentials, logarithms, powers and the hyperbolic functions.
#pragma once

#include "startup/math/exact.h"
#include "startup/math/wide.h"

namespace gridtest::startup::math {

inline constexpr Wide k_ln2{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
inline constexpr Wide k_ln10{0x1.26bb1bbb55516p+1, -0x1.f48ad494ea3e9p-53};
inline constexpr Wide k_log2e{0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56};
inline constexpr Wide k_log10e{0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57};
inline constexpr Wide k_third{0x1.5555555555555p-2, 0x1.5555555555555p-56};

/// e^x is 2^doublings * (1 + excess).
struct Exponential {
  Wide excess;
  int doublings;
};

/// For |x| up to 800.
[[gnu::noinline]] inline Exponential split_exponential(Wide x) {
  const double doublings = __builtin_rint(x.high * k_log2e.high);
  const auto [r, rest] = x - k_ln2 * Wide{doublings};
  return {with_rest(r, __builtin_fma(r * r, series<inverse_factorial, 2, 15>(r), rest + rest * r)),
          static_cast<int>(doublings)};
}

/// e^(x * factor), for any x.
[[gnu::noinline]] inline double exp_of_product(double x, Wide factor) {
  const double roughly = x * factor.high;
  if (!(__builtin_fabs(roughly) < 800))
    return roughly < 0 ? 0 : roughly * k_infinity;
  const auto [excess, doublings] = split_exponential(factor * Wide{x});
  return __builtin_ldexp((Wide{1} + excess).high, doublings);
}

inline double exp(double x) { return exp_of_product(x, {1}); }
inline double exp2(double x) { return exp_of_product(x, k_ln2); }
inline double exp10(double x) { return exp_of_product(x, k_ln10); }

inline double expm1(double x) {
  if (!(__builtin_fabs(x) < 50) || x == 0)
    return x == 0 ? x : exp(x) - 1;
  const auto [excess, doublings] = split_exponential({x});
  const double scale = __builtin_ldexp(1.0, doublings);
  return (sum(scale, -1) + Wide{scale * excess.high, scale * excess.low}).high;
}

/// To 64 bits, for a finite x above 0. Near 1, ln x is 2 atanh((x - 1) / (x + 1)).
[[gnu::noinline]] inline Wide wide_log(double x) {
  int exponent = 0;
  double near_one = frexp(x, &exponent);
  if (near_one < 0.7071) {
    near_one *= 2;
    --exponent;
  }
  const Wide s = Wide{near_one - 1} / sum(near_one, 1), square = s * s;
  const Wide half =
      s + s * square * (k_third + Wide{square.high * series<inverse_odd, 2, 13>(square.high)});
  return k_ln2 * Wide{static_cast<double>(exponent)} + Wide{2 * half.high, 2 * half.low};
}

inline Wide wide_log(Wide x) { return wide_log(x.high) + Wide{x.low / x.high}; }

inline bool has_plain_log(double x) { return x > 0 && x < k_infinity; }
inline double log_at_edge(double x) { return x == 0 ? -k_infinity : x < 0 ? k_nan : x; }

inline double log(double x) { return has_plain_log(x) ? wide_log(x).high : log_at_edge(x); }
inline double log2(double x) {
  return has_plain_log(x) ? (wide_log(x) * k_log2e).high : log_at_edge(x);
}
inline double log10(double x) {
  return has_plain_log(x) ? (wide_log(x) * k_log10e).high : log_at_edge(x);
}
inline double log1p(double x) {
  if (__builtin_fabs(x) < 0x1p-30)
    return __builtin_fma(x, -0.5 * x, x);
  return has_plain_log(1 + x) ? wide_log(sum(1, x)).high : log_at_edge(1 + x);
}

inline double pow(double x, double y) {
  const double size = __builtin_fabs(x);
  if (y == 0 || x == 1 || (size == 1 && __builtin_isinf(y)))
    return 1;
  const bool is_whole = __builtin_rint(y) == y;
  if (__builtin_isunordered(x, y) || (x < 0 && x > -k_infinity && !is_whole))
    return k_nan;
  const bool is_odd = is_whole && __builtin_rint(y / 2) != y / 2;
  const double result =
      exp_of_product(y, has_plain_log(size) ? wide_log(size) : Wide{log_at_edge(size)});
  return is_odd ? __builtin_copysign(result, x) : result;
}

inline double cbrt(double x) {
  const double size = __builtin_fabs(x);
  return has_plain_log(size) ? __builtin_copysign(exp_of_product(1, wide_log(size) * k_third), x)
                             : x;
}

/// Past this, e^-x is lost beside e^x.
inline constexpr double k_one_sided = 20;

/// It may be finite where e^x is not.
inline double half_exp(double x) {
  return x < 800 ? exp_of_product(1, Wide{x} - k_ln2) : x * k_infinity;
}

inline double sinh(double x) {
  const double size = __builtin_fabs(x);
  if (size > k_one_sided)
    return __builtin_copysign(half_exp(size), x);
  const double excess = expm1(size);
  return __builtin_copysign((excess + excess / (excess + 1)) / 2, x);
}

inline double cosh(double x) {
  const double half = half_exp(__builtin_fabs(x));
  return half + 0.25 / half;
}

inline double tanh(double x) {
  const double size = __builtin_fabs(x);
  const double excess = expm1(2 * (size > k_one_sided ? k_one_sided : size));
  return __builtin_copysign((Wide{excess} / sum(excess, 2)).high, x);
}

inline double asinh(double x) {
  const double size = __builtin_fabs(x), square = x * x;
  return __builtin_copysign(size > 0x1p28 ? log(size) + k_ln2.high
                                          : log1p(size + square / (1 + __builtin_sqrt(1 + square))),
                            x);
}

inline double acosh(double x) {
  const double excess = x - 1;
  if (x < 1)
    return k_nan;
  return x > 0x1p28 ? log(x) + k_ln2.high
                    : log1p(excess + __builtin_sqrt(__builtin_fma(excess, excess, 2 * excess)));
}

inline double atanh(double x) {
  const double size = __builtin_fabs(x);
  return size > 1 ? k_nan : __builtin_copysign(log1p(2 * size / (1 - size)) / 2, x);
}

} // namespace gridtest::startup::math
