// CUDA's integer and floating-point intrinsics. The fast forms are as exact as the plain ones.
#pragma once

#include <libc/math.h>

#pragma clang attribute push(__attribute__((device)), apply_to = function)

inline int __popc(unsigned value) { return __builtin_popcount(value); }
inline int __popcll(unsigned long long value) { return __builtin_popcountll(value); }
inline int __clz(int value) { return __builtin_clzg(static_cast<unsigned>(value), 32); }
inline int __clzll(long long value) {
  return __builtin_clzg(static_cast<unsigned long long>(value), 64);
}
inline int __ffs(int value) { return __builtin_ffs(value); }
inline int __ffsll(long long value) { return __builtin_ffsll(value); }
inline unsigned __brev(unsigned value) { return __builtin_bitreverse32(value); }
inline unsigned long long __brevll(unsigned long long value) {
  return __builtin_bitreverse64(value);
}
inline int __mulhi(int left, int right) { return static_cast<int>(1LL * left * right >> 32); }
inline unsigned __umulhi(unsigned left, unsigned right) { return 1ULL * left * right >> 32; }
inline unsigned long long __umul64hi(unsigned long long left, unsigned long long right) {
  return static_cast<unsigned __int128>(left) * right >> 64;
}

inline int __float_as_int(float value) { return __builtin_bit_cast(int, value); }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline long long __double_as_longlong(double value) { return __builtin_bit_cast(long long, value); }
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }

__host__ inline float rsqrtf(float value) { return 1 / sqrtf(value); }
__host__ inline double rsqrt(double value) { return 1 / sqrt(value); }
inline float __saturatef(float value) { return fminf(fmaxf(value, 0), 1); }
inline float __fdividef(float left, float right) { return left / right; }
inline float __fmaf_rn(float left, float right, float added) { return fmaf(left, right, added); }
inline float __expf(float value) { return expf(value); }
inline float __logf(float value) { return logf(value); }
inline float __log2f(float value) { return log2f(value); }
inline float __powf(float base, float exponent) { return powf(base, exponent); }
inline float __sinf(float value) { return sinf(value); }
inline float __cosf(float value) { return cosf(value); }

#pragma clang attribute pop
