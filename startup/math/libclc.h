// The functions of libclc, whose bitcode is linked into libm.cpp when that is compiled.
//
// They are OpenCL's overloads, with the mangled names of global C++ functions. C declares those
// very functions for double, so here each has an alias.
#pragma once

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
UNARY(4, tanh)
BINARY(5, atan2) BINARY(4, fdim) BINARY(5, hypot) BINARY(9, nextafter)
BINARY(3, pow)
// clang-format on

#undef UNARY
#undef BINARY

                    float frexp(float, int *) asm("_Z5frexpfPi");
double frexp(double, int *) asm("_Z5frexpdPi");
int ilogb(float) asm("_Z5ilogbf");
int ilogb(double) asm("_Z5ilogbd");
float modf(float, float *) asm("_Z4modffPf");
double modf(double, double *) asm("_Z4modfdPd");

} // namespace clc
