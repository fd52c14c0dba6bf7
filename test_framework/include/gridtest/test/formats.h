// How floating-point numbers are laid out in bits, from 8-bit ones to `double`.
#pragma once

#include <gridtest/linkage.h>
#include <stdint.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing::internal {

struct Format {
  /// Which patterns are not numbers. Only the first kind has infinities.
  enum Specials { Ieee, AllOnes, MinusZero };

  int exponent_bits, fraction_bits;
  Specials specials = Ieee;

  /// Beyond the last bit, if the format has no sign.
  constexpr uint64_t sign() const { return uint64_t{1} << (exponent_bits + fraction_bits); }
  constexpr uint64_t infinity() const { return (sign() - 1) >> fraction_bits << fraction_bits; }
  constexpr uint64_t nan() const { return specials == MinusZero ? sign() : sign() - 1; }

  constexpr bool is_nan(uint64_t bits) const {
    return specials == Ieee      ? (bits & ~sign()) > infinity()
           : specials == AllOnes ? (bits & ~sign()) == nan()
                                 : bits == nan();
  }
  constexpr bool is_finite(uint64_t bits) const {
    return specials == Ieee ? (bits & ~sign()) < infinity() : !is_nan(bits);
  }
};

inline constexpr Format k_half{5, 10}, k_bfloat{8, 7}, k_float{8, 23}, k_double{11, 52};

} // namespace testing::internal
GRIDTEST_END_HOST_DEVICE
