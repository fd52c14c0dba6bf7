// Runs assembly text on values, for tests of single instructions. They run on hardware as well.
#pragma once

#include <gpuintrin.h>
#include <gtest/gtest.h>
#include <stdint.h>

/// What the result register holds beforehand.
inline constexpr uint32_t k_old = 0xa1b2c3d4;

/// The result is %0 and the sources are %1 to %3. The compiler does not see hazards in assembly,
/// hence the waits.
#define RUN_ON(old, text, a, b, c)                                                                 \
  [](auto result, auto x, auto y, auto z) {                                                        \
    asm volatile("s_nop 7\n" text "\ns_waitcnt lgkmcnt(0)\ns_nop 7"                                \
                 : "+&v"(result)                                                                   \
                 : "v"(x), "v"(y), "v"(z)                                                          \
                 : "vcc", "scc", "s20", "s21");                                                    \
    return result;                                                                                 \
  }(old, a, b, c)

#define RUN3(text, a, b, c) RUN_ON(k_old, text, a, b, c)
#define RUN2(text, a, b) RUN3(text, a, b, 0)
#define RUN1(text, a) RUN3(text, a, 0, 0)
#define RUN_WIDE(text, a, b, c) RUN_ON(uint64_t{k_old}, text, a, b, c)

/// Runs text with the ten low bits of MODE set: rounding, denormals, NaN clamping and IEEE.
#define IN_MODE(bits, text)                                                                        \
  "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 10), " #bits "\ns_nop 7\n" text                        \
  "\ns_nop 7\ns_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 10), 0x3f0"

constexpr uint32_t bits(float value) { return __builtin_bit_cast(uint32_t, value); }
constexpr uint64_t bits(double value) { return __builtin_bit_cast(uint64_t, value); }

constexpr uint32_t halves(_Float16 low, _Float16 high) {
  return uint32_t{__builtin_bit_cast(uint16_t, high)} << 16 | __builtin_bit_cast(uint16_t, low);
}

/// Hides a value from the optimiser.
template <typename T> T opaque(T value) {
  asm volatile("" : "+v"(value));
  return value;
}
