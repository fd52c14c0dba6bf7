// All of C99's mathematics, and the usual extras. No function sets errno or raises an exception.
#pragma once

#include <gridtest/linkage.h>

typedef float float_t;
typedef double double_t;

#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()
#define HUGE_VALL __builtin_huge_vall()
#ifndef INFINITY
#define INFINITY (__builtin_inff())
#define NAN (__builtin_nanf(""))
#endif

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define FP_ILOGB0 (-__INT_MAX__ - 1)
#define FP_ILOGBNAN __INT_MAX__
#define FP_FAST_FMA 1
#define FP_FAST_FMAF 1

#define MATH_ERRNO 1
#define MATH_ERREXCEPT 2
#define math_errhandling 0

#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.434294481903251827651
#define M_LN2 0.693147180559945309417
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.785398163397448309616
#define M_1_PI 0.318309886183790671538
#define M_2_PI 0.636619772367581343076
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.707106781186547524401

// In C++ these are libc++'s functions.
#ifndef __cplusplus
#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isfinite(x) __builtin_isfinite(x)
#define isinf(x) __builtin_isinf(x)
#define isnan(x) __builtin_isnan(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)
#define isgreater(x, y) __builtin_isgreater(x, y)
#define isgreaterequal(x, y) __builtin_isgreaterequal(x, y)
#define isless(x, y) __builtin_isless(x, y)
#define islessequal(x, y) __builtin_islessequal(x, y)
#define islessgreater(x, y) __builtin_islessgreater(x, y)
#define isunordered(x, y) __builtin_isunordered(x, y)
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define GRIDTEST_DECLARE_MATH(T, f)                                                                \
  T acos##f(T), acosh##f(T), asin##f(T), asinh##f(T), atan##f(T), atanh##f(T), cbrt##f(T),         \
      ceil##f(T), cos##f(T), cosh##f(T), erf##f(T), erfc##f(T), exp##f(T), exp10##f(T),            \
      exp2##f(T), expm1##f(T), fabs##f(T), floor##f(T), lgamma##f(T), log##f(T), log10##f(T),      \
      log1p##f(T), log2##f(T), logb##f(T), nearbyint##f(T), rint##f(T), round##f(T), sin##f(T),    \
      sinh##f(T), sqrt##f(T), tan##f(T), tanh##f(T), tgamma##f(T), trunc##f(T);                    \
  T atan2##f(T, T), copysign##f(T, T), fdim##f(T, T), fmax##f(T, T), fmin##f(T, T), fmod##f(T, T), \
      hypot##f(T, T), nextafter##f(T, T), pow##f(T, T), remainder##f(T, T);                        \
  T fma##f(T, T, T);                                                                               \
  T frexp##f(T, int *);                                                                            \
  int ilogb##f(T);                                                                                 \
  T ldexp##f(T, int);                                                                              \
  T lgamma##f##_r(T, int *);                                                                       \
  long long llrint##f(T);                                                                          \
  long long llround##f(T);                                                                         \
  long lrint##f(T);                                                                                \
  long lround##f(T);                                                                               \
  T modf##f(T, T *);                                                                               \
  T nan##f(const char *);                                                                          \
  T nexttoward##f(T, long double);                                                                 \
  T remquo##f(T, T, int *);                                                                        \
  T scalbln##f(T, long);                                                                           \
  T scalbn##f(T, int);                                                                             \
  void sincos##f(T, T *, T *);
// NOLINTEND(bugprone-macro-parentheses)

GRIDTEST_BEGIN_MATH_C
GRIDTEST_DECLARE_MATH(float, f)
GRIDTEST_DECLARE_MATH(double, )
GRIDTEST_END_MATH_C

GRIDTEST_BEGIN_TOOLKIT_C
GRIDTEST_DECLARE_MATH(long double, l)
GRIDTEST_END_TOOLKIT_C

#undef GRIDTEST_DECLARE_MATH
