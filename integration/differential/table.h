// Applies operations to every combination of edge values, and prints a digest for each operation.
//
// The same source is built for the host, and the two outputs must agree. On a device the cases are
// dealt out to the threads of one block. Give an operation's name as the argument to see its cases.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#if defined(__NVPTX__) || defined(__AMDGPU__)
#include <gpuintrin.h>
#include <gridtest/device.h>
#endif

namespace differential {

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using s8 = int8_t;
using s16 = int16_t;
using s32 = int32_t;
using s64 = int64_t;
using f16 = _Float16;
using bf16 = __bf16;

struct Values {
  const u64 *bits;
  unsigned count;
};

// Narrow integers take the low bits.
inline constexpr u64 k_integers[] = {0,
                                     1,
                                     2,
                                     3,
                                     7,
                                     8,
                                     15,
                                     16,
                                     24,
                                     31,
                                     32,
                                     33,
                                     63,
                                     64,
                                     0x7f,
                                     0x80,
                                     0xff,
                                     0x101,
                                     0x7fff,
                                     0x8000,
                                     0xffff,
                                     0x1000001,
                                     0x7fffffff,
                                     0x80000000,
                                     0x80000080,
                                     0xffffffff,
                                     0x100000000,
                                     0x20000000000001,
                                     0x7fffffffffffffff,
                                     0x8000000000000000,
                                     0x8000008000000001,
                                     0x123456789abcdef5,
                                     ~u64{1},
                                     ~u64{0}};

// Zeros, denormals, limits, infinities, NaN, ties, and the bounds of the integer and narrow types.
inline constexpr u64 k_floats[] = {
    0,          0x80000000, 1,          0x807fffff, 0x00800000, 0x3f800000, 0xbf800000,
    0x3f800001, 0x3f7fffff, 0x3f000000, 0xbfc00000, 0x40200000, 0x40400000, 0x3eaaaaab,
    0x33800000, 0x33000000, 0x3f801000, 0x3f808000, 0x477fe000, 0x477ff000, 0x437f8000,
    0xc3008000, 0x4b000001, 0x4effffff, 0x4f000000, 0xcf000000, 0x4f800000, 0x5f000000,
    0x5f800000, 0x7f7fffff, 0xff7fffff, 0x7f800000, 0xff800000, 0x7fc00000};
inline constexpr u64 k_doubles[] = {0,
                                    0x8000000000000000,
                                    1,
                                    0x800fffffffffffff,
                                    0x0010000000000000,
                                    0x3ff0000000000000,
                                    0xbff0000000000000,
                                    0x3ff0000000000001,
                                    0x3fefffffffffffff,
                                    0x3fe0000000000000,
                                    0xbff8000000000000,
                                    0x4004000000000000,
                                    0x4008000000000000,
                                    0x3fd5555555555555,
                                    0x3ca0000000000000,
                                    0x36a0000000000000,
                                    0x3690000000000001,
                                    0x3ff0000010000000,
                                    0x3ff0020000000001,
                                    0x3ff0100000000001,
                                    0x47effffff0000000,
                                    0x41dfffffffc00000,
                                    0x41e0000000000000,
                                    0xc1e0000000100000,
                                    0x41f0000000000000,
                                    0x4330000000000001,
                                    0x43e0000000000000,
                                    0xc3e0000000000000,
                                    0x43f0000000000000,
                                    0x7fefffffffffffff,
                                    0xffefffffffffffff,
                                    0x7ff0000000000000,
                                    0xfff0000000000000,
                                    0x7ff8000000000000};
inline constexpr u64 k_halves[] = {0,      0x8000, 1,      0x83ff, 0x0400, 0x3c00, 0xbc00,
                                   0x3c01, 0x3bff, 0x3800, 0xbe00, 0x4100, 0x3555, 0x1000,
                                   0x5bf8, 0x7bff, 0xfbff, 0x7c00, 0xfc00, 0x7e00};
inline constexpr u64 k_bfloats[] = {0,      0x8000, 1,      0x807f, 0x0080, 0x3f80, 0xbf80,
                                    0x3f81, 0x3f7f, 0x3f00, 0xbfc0, 0x4020, 0x3eab, 0x3b80,
                                    0x4f00, 0x7f7f, 0xff7f, 0x7f80, 0xff80, 0x7fc0};

template <unsigned N> constexpr Values all(const u64 (&bits)[N]) { return {bits, N}; }
template <typename T> inline constexpr Values k_values = all(k_integers);
template <> inline constexpr Values k_values<float> = all(k_floats);
template <> inline constexpr Values k_values<double> = all(k_doubles);
template <> inline constexpr Values k_values<f16> = all(k_halves);
template <> inline constexpr Values k_values<bf16> = all(k_bfloats);

template <typename T> T from_bits(u64 bits) {
  T value;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

/// Targets differ in which NaN they make, so all count as one.
template <typename T> u64 to_bits(T value) {
  u64 bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return value == value ? bits : 0xbad0bad0bad; // NOLINT(misc-redundant-expression)
}

struct Operation {
  const char *name;
  const char *type;
  u64 (*apply)(u64 a, u64 b, u64 c);
  Values operands[3];
};

inline constexpr u64 k_zero[] = {0};

template <typename A, typename F>
constexpr Operation row(const char *name, const char *type, F /*f*/) {
  return {name,
          type,
          [](u64 a, u64, u64) { return to_bits(F()(from_bits<A>(a))); },
          {k_values<A>, all(k_zero), all(k_zero)}};
}

template <typename A, typename B, typename F>
constexpr Operation row(const char *name, const char *type, F /*f*/) {
  return {name,
          type,
          [](u64 a, u64 b, u64) { return to_bits(F()(from_bits<A>(a), from_bits<B>(b))); },
          {k_values<A>, k_values<B>, all(k_zero)}};
}

template <typename A, typename B, typename C, typename F>
constexpr Operation row(const char *name, const char *type, F /*f*/) {
  return {name,
          type,
          [](u64 a, u64 b, u64 c) {
            return to_bits(F()(from_bits<A>(a), from_bits<B>(b), from_bits<C>(c)));
          },
          {k_values<A>, k_values<B>, k_values<C>}};
}

#if defined(__NVPTX__) || defined(__AMDGPU__)
inline unsigned thread() { return __gpu_thread_id(0); }
inline unsigned threads() { return __gpu_num_threads(0); }
inline void barrier() { __gridtest_barrier(); }
#else
inline unsigned thread() { return 0; }
inline unsigned threads() { return 1; }
inline void barrier() {}
#endif

inline u64 digest;

[[gnu::noinline]] inline void run(const Operation &operation, const char *shown) {
  const auto &[first, second, third] = operation.operands;
  // Three operands take every third value of the last, from a start that keeps moving.
  const unsigned pairs = first.count * second.count;
  const unsigned cases = pairs * ((third.count + 2) / 3);
  u64 sum = 0;
  for (unsigned index = thread(); index < cases; index += threads()) {
    const u64 a = first.bits[index % first.count];
    const u64 b = second.bits[index / first.count % second.count];
    const u64 c = third.bits[(index / pairs * 3 + index % pairs % 3) % third.count];
    const u64 result = operation.apply(a, b, c);
    const u64 mixed = (result + index) * 0x9e3779b97f4a7c15;
    sum += (mixed ^ mixed >> 32) * (2 * index + 1);
    if (shown != nullptr && strcmp(shown, operation.name) == 0)
      printf("%s %s (%llx, %llx, %llx) = %llx\n", operation.name, operation.type, 0ULL + a,
             0ULL + b, 0ULL + c, 0ULL + result);
  }
  __atomic_fetch_add(&digest, sum, __ATOMIC_RELAXED);
  barrier();
  if (thread() == 0)
    printf("%s %s: %u cases, %016llx\n", operation.name, operation.type, cases,
           0ULL + __atomic_exchange_n(&digest, 0, __ATOMIC_RELAXED));
  barrier();
}

template <unsigned N> void run(const Operation (&operations)[N], const char *shown) {
  for (const Operation &operation : operations)
    run(operation, shown);
}

} // namespace differential
