// <math.h>: each function for float, double and long double, which is a double on both targets.
// A float function that rounds is worked out in double.
#include "startup/math/special.h"

#include <limits.h>
#include <math.h>

using namespace gridtest::startup;

// NOLINTBEGIN(bugprone-macro-parentheses): T and U are types.

// T is the type in the interface, U the one that computes, and f the suffix of the names. A long
// function is kept out of line, so that a program generates its code once.
#define LONG1(T, U, f, name)                                                                       \
  [[gnu::noinline]] T name##f(T x) { return math::name(U(x)); }
#define LONG2(T, U, f, name)                                                                       \
  [[gnu::noinline]] T name##f(T x, T y) { return math::name(U(x), U(y)); }
#define INSTRUCTION(T, U, f, name)                                                                 \
  T name##f(T x) { return __builtin_##name##f(x); }

// clang-format off
#define DEFINE_MATH(T, U, f)                                                                       \
  LONG1(T, U, f, acos) LONG1(T, U, f, acosh) LONG1(T, U, f, asin) LONG1(T, U, f, asinh)            \
  LONG1(T, U, f, atan) LONG1(T, U, f, atanh) LONG1(T, U, f, cbrt) LONG1(T, U, f, cos)              \
  LONG1(T, U, f, cosh) LONG1(T, U, f, erf) LONG1(T, U, f, erfc) LONG1(T, U, f, exp)                \
  LONG1(T, U, f, exp10) LONG1(T, U, f, exp2) LONG1(T, U, f, expm1) LONG1(T, U, f, lgamma)          \
  LONG1(T, U, f, log) LONG1(T, U, f, log10) LONG1(T, U, f, log1p) LONG1(T, U, f, log2)             \
  LONG1(T, U, f, logb) LONG1(T, U, f, sin) LONG1(T, U, f, sinh) LONG1(T, U, f, tan)                \
  LONG1(T, U, f, tanh) LONG1(T, U, f, tgamma)                                                      \
  LONG2(T, U, f, atan2) LONG2(T, U, f, fdim) LONG2(T, U, f, fmod) LONG2(T, U, f, hypot)            \
  LONG2(T, U, f, nextafter) LONG2(T, U, f, pow) LONG2(T, U, f, remainder)                          \
  INSTRUCTION(T, U, f, ceil) INSTRUCTION(T, U, f, fabs) INSTRUCTION(T, U, f, floor)                \
  INSTRUCTION(T, U, f, nearbyint) INSTRUCTION(T, U, f, rint) INSTRUCTION(T, U, f, round)           \
  INSTRUCTION(T, U, f, sqrt) INSTRUCTION(T, U, f, trunc)                                           \
  T copysign##f(T x, T y) { return __builtin_copysign##f(x, y); }                                  \
  T fma##f(T x, T y, T z) { return __builtin_fma##f(x, y, z); }                                    \
  T fmax##f(T x, T y) { return __builtin_fmax##f(x, y); }                                          \
  T fmin##f(T x, T y) { return __builtin_fmin##f(x, y); }                                          \
  T lgamma##f##_r(T x, int *sign) { return *sign = math::sign_of_gamma(x), lgamma##f(x); }         \
  T frexp##f(T x, int *exponent) { return math::frexp(U(x), exponent); }                      \
  int ilogb##f(T x) { return math::ilogb(U(x)); }                                             \
  T ldexp##f(T x, int exponent) { return __builtin_ldexp##f(x, exponent); }                        \
  long long llrint##f(T x) { return static_cast<long long>(rint##f(x)); }                          \
  long long llround##f(T x) { return static_cast<long long>(round##f(x)); }                        \
  long lrint##f(T x) { return llrint##f(x); }                                                      \
  long lround##f(T x) { return llround##f(x); }                                                    \
  T nan##f(const char * /*payload*/) { return NAN; }                                               \
  T scalbn##f(T x, int exponent) { return ldexp##f(x, exponent); }                                 \
  T scalbln##f(T x, long exponent) { return ldexp##f(x, clamp_to_int(exponent)); }                 \
  T modf##f(T x, T *whole) {                                                                       \
    U part = 0;                                                                                    \
    const U fraction = math::modf(U(x), &part);                                               \
    *whole = part;                                                                                 \
    return fraction;                                                                               \
  }                                                                                                \
  T nexttoward##f(T x, long double y) {                                                            \
    return x < y ? nextafter##f(x, INFINITY) : x > y ? nextafter##f(x, -INFINITY)                  \
                                                     : x == y ? U(y) : NAN;                        \
  }                                                                                                \
  [[gnu::noinline]] T remquo##f(T x, T y, int *quotient) {                                         \
    return math::remquo(U(x), U(y), quotient);                                                \
  }                                                                                                \
  void sincos##f(T x, T *sine, T *cosine) {                                                        \
    *sine = sin##f(x);                                                                             \
    *cosine = cos##f(x);                                                                           \
  }
// clang-format on

// NOLINTEND(bugprone-macro-parentheses)

static int clamp_to_int(long value) {
  return static_cast<int>(value < INT_MIN ? INT_MIN : value > INT_MAX ? INT_MAX : value);
}

DEFINE_MATH(float, float, f)
DEFINE_MATH(double, double, )
DEFINE_MATH(long double, double, l)
