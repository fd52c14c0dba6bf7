// Numbers of about 106 bits, as the unevaluated sum of two doubles, and power series.
//
// The functions in this folder work out their leading terms in these, so that one rounding at the
// end is nearly all of the error. Nothing here may be contracted or reordered.
#pragma once

namespace gridtest::startup::math {

inline constexpr double k_infinity = __builtin_inf();
inline constexpr double k_nan = __builtin_nan("");

struct Wide {
  double high;
  double low = 0; ///< At most half a unit of the last place of `high`.
};

inline Wide sum(double a, double b) {
  const double high = a + b, taken = high - a;
  return {high, (a - (high - taken)) + (b - taken)};
}

inline Wide product(double a, double b) { return {a * b, __builtin_fma(a, b, -(a * b))}; }

/// `rest` is not the larger.
inline Wide with_rest(double most, double rest) {
  const double high = most + rest;
  return {high, rest - (high - most)};
}

inline Wide operator-(Wide a) { return {-a.high, -a.low}; }

inline Wide operator+(Wide a, Wide b) {
  const Wide highs = sum(a.high, b.high);
  return with_rest(highs.high, highs.low + (a.low + b.low));
}
inline Wide operator-(Wide a, Wide b) { return a + -b; }

inline Wide operator*(Wide a, Wide b) {
  const Wide highs = product(a.high, b.high);
  return with_rest(highs.high, highs.low + __builtin_fma(a.high, b.low, a.low * b.high));
}

inline Wide operator/(Wide a, Wide b) {
  const double first = a.high / b.high;
  return with_rest(first,
                   (__builtin_fma(-first, b.high, a.high) + (a.low - first * b.low)) / b.high);
}

/// The sum of `Term(n) * x^n` for n from `First` up to, but not with, `End`, over `x^First`.
template <double (*Term)(int), int First, int End> double series(double x) {
  constexpr double k_term = Term(First);
  if constexpr (First + 1 == End)
    return k_term;
  else
    return __builtin_fma(series<Term, First + 1, End>(x), x, k_term);
}

constexpr double inverse_factorial(int n) {
  double factorial = 1;
  for (int factor = 2; factor <= n; ++factor)
    factorial *= factor;
  return 1 / factorial;
}

constexpr double inverse_odd(int n) { return 1.0 / (2 * n + 1); }

} // namespace gridtest::startup::math
