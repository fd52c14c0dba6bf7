// The functions of <math.h> under test, their documented error bounds, and the form of a case.
#pragma once

#include <math.h>

// X(name, bound for float, bound for double, expression of x and y). The bounds are in ULP, and 0.5
// means correctly rounded. F(name) is the function for the type in use.
#define GRIDTEST_MATH_FUNCTIONS(X)                                                                 \
  X(acos, 1, 3, F(acos)(x))                                                                        \
  X(acosh, 1, 3, F(acosh)(x))                                                                      \
  X(asin, 1, 3, F(asin)(x))                                                                        \
  X(asinh, 1, 3, F(asinh)(x))                                                                      \
  X(atan, 1, 1, F(atan)(x))                                                                        \
  X(atan2, 1, 1, F(atan2)(x, y))                                                                   \
  X(atanh, 1, 3, F(atanh)(x))                                                                      \
  X(cbrt, 1, 1, F(cbrt)(x))                                                                        \
  X(ceil, 0, 0, F(ceil)(x))                                                                        \
  X(copysign, 0, 0, F(copysign)(x, y))                                                             \
  X(cos, 1, 1, F(cos)(x))                                                                          \
  X(cosh, 1, 3, F(cosh)(x))                                                                        \
  X(erf, 1, 3, F(erf)(x))                                                                          \
  X(erfc, 1, 6, F(erfc)(x))                                                                        \
  X(exp, 1, 1, F(exp)(x))                                                                          \
  X(exp10, 1, 1, F(exp10)(x))                                                                      \
  X(exp2, 1, 1, F(exp2)(x))                                                                        \
  X(expm1, 1, 1, F(expm1)(x))                                                                      \
  X(fabs, 0, 0, F(fabs)(x))                                                                        \
  X(fdim, 0.5, 0.5, F(fdim)(x, y))                                                                 \
  X(floor, 0, 0, F(floor)(x))                                                                      \
  X(fma, 0.5, 0.5, F(fma)(x, y, x))                                                                \
  X(fmax, 0, 0, F(fmax)(x, y) + 0)                                                                 \
  X(fmin, 0, 0, F(fmin)(x, y) + 0)                                                                 \
  X(fmod, 0, 0, F(fmod)(x, y))                                                                     \
  X(frexp, 0, 0, F(frexp)(x, &integer))                                                            \
  X(frexp_exponent, 0, 0, (F(frexp)(x, &integer), __builtin_isfinite(x) ? integer : 0))            \
  X(hypot, 1, 1, F(hypot)(x, y))                                                                   \
  X(ilogb, 0, 0, __builtin_isfinite(x) && x != 0 ? F(ilogb)(x) : 0)                                \
  X(ldexp, 0.5, 0.5, F(ldexp)(x, small_integer(y)))                                                \
  X(lgamma, 1, 3, F(lgamma)(x))                                                                    \
  X(llrint, 0, 0, F(fabs)(x) < 1e18 ? F(llrint)(x) : 0)                                            \
  X(llround, 0, 0, F(fabs)(x) < 1e18 ? F(llround)(x) : 0)                                          \
  X(log, 1, 1, F(log)(x))                                                                          \
  X(log10, 1, 1, F(log10)(x))                                                                      \
  X(log1p, 1, 1, F(log1p)(x))                                                                      \
  X(log2, 1, 1, F(log2)(x))                                                                        \
  X(logb, 0, 0, F(logb)(x))                                                                        \
  X(lrint, 0, 0, F(fabs)(x) < 1e18 ? F(lrint)(x) : 0)                                              \
  X(lround, 0, 0, F(fabs)(x) < 1e18 ? F(lround)(x) : 0)                                            \
  X(modf, 0, 0, F(modf)(x, &real))                                                                 \
  X(modf_whole, 0, 0, (F(modf)(x, &real), real))                                                   \
  X(nan, 0, 0, F(nan)(""))                                                                         \
  X(nearbyint, 0, 0, F(nearbyint)(x))                                                              \
  X(nextafter, 0, 0, F(nextafter)(x, y))                                                           \
  X(nexttoward, 0, 0, F(nexttoward)(x, y))                                                         \
  X(pow, 1, 1, F(pow)(x, y))                                                                       \
  X(remainder, 0, 0, F(remainder)(x, y))                                                           \
  X(remquo, 0, 0, F(remquo)(x, y, &integer))                                                       \
  X(remquo_quotient, 0, 0, __builtin_isnan(F(remquo)(x, y, &integer)) ? 0 : integer % 8)           \
  X(rint, 0, 0, F(rint)(x))                                                                        \
  X(round, 0, 0, F(round)(x))                                                                      \
  X(scalbln, 0.5, 0.5, F(scalbln)(x, small_integer(y) * 10L))                                      \
  X(scalbn, 0.5, 0.5, F(scalbn)(x, small_integer(y)))                                              \
  X(sin, 1, 1, F(sin)(x))                                                                          \
  X(sinh, 1, 3, F(sinh)(x))                                                                        \
  X(sqrt, 0.5, 0.5, F(sqrt)(x))                                                                    \
  X(tan, 1, 1, F(tan)(x))                                                                          \
  X(tanh, 1, 3, F(tanh)(x))                                                                        \
  X(tgamma, 1, 3, F(tgamma)(x))                                                                    \
  X(trunc, 0, 0, F(trunc)(x))

enum MathFunction {
#define X(name, ...) k_##name,
  GRIDTEST_MATH_FUNCTIONS(X)
#undef X
      k_math_functions
};

inline int small_integer(double value) { return fabs(value) < 1e6 ? static_cast<int>(value) : 3; }

#define X(name, float_bound, double_bound, expression)                                             \
  case k_##name: return expression;
// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define GRIDTEST_EVALUATE(T)                                                                       \
  inline T evaluate(unsigned function, T x, T y) {                                                 \
    int integer = 0;                                                                               \
    T real = 0;                                                                                    \
    switch (function) { GRIDTEST_MATH_FUNCTIONS(X) default : return 0; }                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define F(name) name##f
GRIDTEST_EVALUATE(float)
#undef F
#define F(name) name
GRIDTEST_EVALUATE(double)
#undef F
#define F(name) name##l
GRIDTEST_EVALUATE(long double)
#undef F
#undef X

/// The cases are ordered by function, then float before double.
struct MathCase {
  double x;
  double y;
  double rounded; ///< The true result, rounded to the type.
  double error;   ///< What that lacks of the true result, in ULP.
};
