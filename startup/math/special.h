// The error and gamma functions.
#pragma once

#include "startup/math/exponential.h"
#include "startup/math/trigonometric.h"

namespace gridtest::startup::math {

constexpr double erf_term(int n) { return inverse_factorial(n) * inverse_odd(n); }

/// Up to 1/2 either way.
inline double small_erf(double x) {
  constexpr double k_two_over_root_pi = 1.1283791670955126;
  return k_two_over_root_pi * x * series<erf_term, 0, 13>(-x * x);
}

/// e^(-k^2/4) for k from 13 down to 1.
inline constexpr double k_gaussian[] = {
    4.4777324417183015e-19, 2.3195228302435696e-16, 7.287724095819692e-14, 1.3887943864964021e-11,
    1.6052280551856116e-09, 1.1253517471925912e-07, 4.785117392129009e-06, 0.00012340980408667956,
    0.0019304541362277093,  0.01831563888873418,    0.10539922456186433,   0.36787944117144233,
    0.7788007830714049};

/// From 1/2 on. erfc x is x e^(-x^2) / pi times the integral of e^(-t^2) / (t^2 + x^2). The
/// trapezoid rule with steps of 1/2 gives that to 57 bits, once the poles are allowed for.
[[gnu::noinline]] inline double large_erfc(double x) {
  if (x > 28)
    return 0;
  double integral = 0, t = 6.5;
#pragma clang loop unroll(disable)
  for (const double weight : k_gaussian) {
    integral += weight / __builtin_fma(x, x, t * t);
    t -= 0.5;
  }
  const double poles = x < 2 * k_pi.high ? 2 / expm1(4 * k_pi.high * x) : 0;
  return __builtin_fma(x, integral, 0.5 / x) / k_pi.high * exp_of_product(-x, {x}) - poles;
}

inline double erf(double x) {
  const double size = __builtin_fabs(x);
  return size >= 0.5 ? __builtin_copysign(1 - large_erfc(size), x) : small_erf(x);
}

inline double erfc(double x) {
  return x >= 0.5 ? large_erfc(x) : x <= -0.5 ? 2 - large_erfc(-x) : 1 - small_erf(x);
}

/// Of ln Gamma(2 - z): Euler's constant less 1, and then (zeta(n) - 1) / n.
constexpr double near_two_term(int n) {
  constexpr double k_numerators[] = {
      -0.42278433509846713,  0.6449340668482264,    0.2020569031595943,    0.08232323371113819,
      0.03692775514336993,   0.01734306198444914,   0.008349277381922827,  0.00407735619794434,
      0.0020083928260822143, 0.0009945751278180853, 0.0004941886041194645, 0.0002460865533080483};
  return k_numerators[n - 1] / n;
}

/// Of Stirling's series, in 1/x^2: a Bernoulli number over (2n + 2)(2n + 1).
constexpr double stirling_term(int n) {
  constexpr double k_bernoulli[] = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                    5.0 / 66, -691.0 / 2730, 7.0 / 6,  -3617.0 / 510};
  return k_bernoulli[n] / ((2 * n + 2) * (2 * n + 1));
}

/// For x from 2^-60 to 2^60.
[[gnu::noinline]] inline Wide positive_lgamma(double x) {
  constexpr Wide k_log_root_two_pi{0x1.d67f1c864beb5p-1, -0x1.65b5a1b7ff5dfp-55};
  // The zeros at 1 and 2 would be lost in the differences below.
  if (const double whole = __builtin_rint(x), z = whole - x;
      (whole == 1 || whole == 2) && __builtin_fabs(z) < 0x1p-4)
    return Wide{z * series<near_two_term, 1, 13>(z)} - (whole == 1 ? wide_log(x) : Wide{0});
  Wide raised{x}, factors{1};
#pragma clang loop unroll(disable)
  for (; raised.high < 16; raised = raised + Wide{1})
    factors = factors * raised;
  const double inverse = 1 / raised.high;
  return (raised - Wide{0.5}) * wide_log(raised) - raised + k_log_root_two_pi +
         Wide{inverse * series<stirling_term, 0, 8>(inverse * inverse)} - wide_log(factors);
}

/// The same, also for a negative x that is no integer: Gamma(x) Gamma(-x) is -pi / (x sin pi x).
[[gnu::noinline]] inline Wide wide_lgamma(double x) {
  constexpr Wide k_log_pi{0x1.250d048e7a1bdp+0, 0x1.7abf2ad8d5088p-57};
  if (x > 0)
    return positive_lgamma(x);
  const double part = __builtin_fabs(x - __builtin_rint(x));
  const Angle angle = part > 0.25 ? Angle{k_pi * Wide{part - 0.5}, 1} : Angle{k_pi * Wide{part}, 0};
  return k_log_pi - wide_log(sine(angle) * Wide{-x}) - positive_lgamma(-x);
}

inline bool is_gamma_pole(double x) { return x < 0 && x == __builtin_floor(x); }

inline int sign_of_gamma(double x) {
  const bool is_in_odd_gap =
      x < 0 && !is_gamma_pole(x) && __builtin_floor(x / 2) * 2 != __builtin_floor(x);
  return is_in_odd_gap || (__builtin_signbit(x) && x > -1) ? -1 : 1;
}

inline double lgamma(double x) {
  if (is_gamma_pole(x))
    return k_infinity;
  if (__builtin_fabs(x) < 0x1p-60)
    return -log(__builtin_fabs(x));
  return x < 0x1p60 ? wide_lgamma(x).high : x * (log(x) - 1);
}

inline double tgamma(double x) {
  if (is_gamma_pole(x))
    return k_nan;
  if (__builtin_fabs(x) < 0x1p-60)
    return 1 / x;
  return x < 200 ? sign_of_gamma(x) * exp_of_product(1, wide_lgamma(x)) : x * k_infinity;
}

} // namespace gridtest::startup::math
