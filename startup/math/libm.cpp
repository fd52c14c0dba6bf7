// <math.h>, on top of libclc, whose bitcode is linked into this file when it is compiled.
//
// libclc's functions are OpenCL's overloads, which have the mangled names of global C++ functions.
// C gives those very names to the functions for double, so each is declared under an alias.
#include <limits.h>
#include <math.h>

namespace clc {

#define UNARY(length, name)                                                                        \
  float name(float) asm("_Z" #length #name "f");                                                   \
  double name(double) asm("_Z" #length #name "d");
#define BINARY(length, name)                                                                       \
  float name(float, float) asm("_Z" #length #name "ff");                                           \
  double name(double, double) asm("_Z" #length #name "dd");

// clang-format off
UNARY(4, acos) UNARY(5, acosh) UNARY(4, asin) UNARY(5, asinh) UNARY(4, atan) UNARY(5, atanh)
UNARY(4, cbrt) UNARY(3, cos) UNARY(4, cosh) UNARY(3, erf) UNARY(4, erfc) UNARY(3, exp)
UNARY(5, exp10) UNARY(4, exp2) UNARY(5, expm1) UNARY(6, lgamma) UNARY(3, log) UNARY(5, log10)
UNARY(5, log1p) UNARY(4, log2) UNARY(4, logb) UNARY(3, sin) UNARY(4, sinh) UNARY(3, tan)
UNARY(4, tanh) UNARY(6, tgamma)
BINARY(5, atan2) BINARY(4, fdim) BINARY(4, fmod) BINARY(5, hypot) BINARY(9, nextafter)
BINARY(3, pow) BINARY(9, remainder)
// clang-format on

float frexp(float, int *) asm("_Z5frexpfPi");
double frexp(double, int *) asm("_Z5frexpdPi");
int ilogb(float) asm("_Z5ilogbf");
int ilogb(double) asm("_Z5ilogbd");
float ldexp(float, int) asm("_Z5ldexpfi");
double ldexp(double, int) asm("_Z5ldexpdi");
float modf(float, float *) asm("_Z4modffPf");
double modf(double, double *) asm("_Z4modfdPd");
float remquo(float, float, int *) asm("_Z6remquoffPi");
double remquo(double, double, int *) asm("_Z6remquoddPi");

} // namespace clc

// NOLINTBEGIN(bugprone-macro-parentheses): T and U are types.

// T is the type in the interface, U the one that computes, and f the suffix of the names. A long
// function is kept out of line, so that a program generates its code once.
#define LONG1(T, U, f, name) [[gnu::noinline]] T name##f(T x) { return clc::name(U(x)); }
#define LONG2(T, U, f, name) [[gnu::noinline]] T name##f(T x, T y) { return clc::name(U(x), U(y)); }
#define INSTRUCTION(T, U, f, name) T name##f(T x) { return __builtin_##name##f(x); }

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
  T frexp##f(T x, int *exponent) { return clc::frexp(U(x), exponent); }                            \
  int ilogb##f(T x) { return clc::ilogb(U(x)); }                                                   \
  T ldexp##f(T x, int exponent) { return clc::ldexp(U(x), exponent); }                             \
  long long llrint##f(T x) { return static_cast<long long>(rint##f(x)); }                          \
  long long llround##f(T x) { return static_cast<long long>(round##f(x)); }                        \
  long lrint##f(T x) { return llrint##f(x); }                                                      \
  long lround##f(T x) { return llround##f(x); }                                                    \
  T nan##f(const char * /*payload*/) { return NAN; }                                               \
  T scalbn##f(T x, int exponent) { return ldexp##f(x, exponent); }                                 \
  T scalbln##f(T x, long exponent) { return ldexp##f(x, clamp_to_int(exponent)); }                 \
  T modf##f(T x, T *whole) {                                                                       \
    U part = 0;                                                                                    \
    const U fraction = clc::modf(U(x), &part);                                                     \
    *whole = part;                                                                                 \
    return fraction;                                                                               \
  }                                                                                                \
  T nexttoward##f(T x, long double y) {                                                            \
    return x < y ? nextafter##f(x, INFINITY) : x > y ? nextafter##f(x, -INFINITY)                  \
                                                     : x == y ? U(y) : NAN;                        \
  }                                                                                                \
  [[gnu::noinline]] T remquo##f(T x, T y, int *quotient) {                                         \
    return clc::remquo(U(x), U(y), quotient);                                                      \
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
