// The short vector types of CUDA and HIP, with the vendors' alignments.
#pragma once

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define GRIDTEST_VECTORS(name, T)                                                                  \
  struct name##1 { T x; };                                                                         \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                               \
  struct name##3 { T x, y, z; };                                                                   \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };                    \
  constexpr name##1 make_##name##1(T x) { return {x}; }                                            \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }                                    \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                            \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
// NOLINTEND(bugprone-macro-parentheses)

GRIDTEST_VECTORS(char, signed char)
GRIDTEST_VECTORS(uchar, unsigned char)
GRIDTEST_VECTORS(short, short)
GRIDTEST_VECTORS(ushort, unsigned short)
GRIDTEST_VECTORS(int, int)
GRIDTEST_VECTORS(uint, unsigned)
GRIDTEST_VECTORS(long, long)
GRIDTEST_VECTORS(ulong, unsigned long)
GRIDTEST_VECTORS(longlong, long long)
GRIDTEST_VECTORS(ulonglong, unsigned long long)
GRIDTEST_VECTORS(float, float)
GRIDTEST_VECTORS(double, double)

#undef GRIDTEST_VECTORS

struct dim3 {
  unsigned x, y, z;

  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
