// The exact decimal digits of a binary floating-point number, for printing and for parsing.
#pragma once

#include <stdint.h>

namespace gridtest::startup {

/// The value mantissa * 2^exponent.
struct Binary {
  uint64_t mantissa;
  int exponent;
};

/// An IEEE format. Its finite, non-negative numbers are ordered as their bits are.
struct FloatFormat {
  int fraction_bits;
  int exponent_bits;

  constexpr int least_exponent() const { return 2 - (1 << (exponent_bits - 1)) - fraction_bits; }
  constexpr uint64_t infinity() const { return ((1ULL << exponent_bits) - 1) << fraction_bits; }

  constexpr Binary unpack(uint64_t bits) const {
    const auto biased = static_cast<int>(bits >> fraction_bits);
    const int steps = biased > 0 ? biased - 1 : 0;
    return {bits - (uint64_t{static_cast<unsigned>(steps)} << fraction_bits),
            least_exponent() + steps};
  }
};

inline constexpr FloatFormat k_float{23, 8};
inline constexpr FloatFormat k_double{52, 11};

/// Since 2^-n is 5^n * 10^-n, any such value is an integer with the decimal point moved. A position
/// is the power of ten that a digit stands for.
class Decimal {
public:
  explicit Decimal(Binary value);

  int digit(int position) const;

  /// The position of the first digit that is not 0; for zero, 0.
  int highest() const;

  /// The position of the last digit that is not 0; for zero, 0.
  int lowest() const;

  /// Drops the digits below a position, to nearest and on a tie to even.
  void round_to(int position);

private:
  void multiply_add(uint32_t factor, uint32_t addend, int from_limb);

  // The longest is half way between two denormals: 54 bits times 5^1075, which has 768 digits.
  static constexpr int k_max_limbs = 87;
  uint32_t limbs_[k_max_limbs]; ///< Of nine digits each, the least first.
  int size_ = 0;
  int scale_ = 0; ///< The position of the least digit of the first limb.
};

} // namespace gridtest::startup
