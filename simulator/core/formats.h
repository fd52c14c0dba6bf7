// The number formats of matrix elements and narrow conversions, on either vendor.
#pragma once

#include "simulator/core/arithmetic.h"

#include <string_view>

namespace gridtest::simulator {

struct Format {
  enum class Kind : uint8_t {
    Unsigned,
    Signed,
    Ieee,         ///< With infinities and NaNs.
    OneNan,       ///< No infinity; all ones is NaN.
    UnsignedZero, ///< No infinity; what would be -0 is NaN. AMD calls these FNUZ.
    Finite,       ///< Every pattern is a number.
  };

  std::string_view name;
  Kind kind;
  uint8_t bits;
  uint8_t fraction_bits = 0;
  int16_t bias = 0;
  uint8_t ignored_bits = 0; ///< The lowest of the fraction, which tf32 does not use.

  bool is_integer() const { return kind <= Kind::Signed; }

  /// The exact value of the lowest `bits` of a pattern.
  double value_of(uint64_t pattern) const;

  /// Rounds once. What is too large becomes infinite, or NaN where there is no infinity, unless it
  /// `saturates`; an infinity then becomes the largest number too. A NaN becomes the one with every
  /// bit but the sign set, as far as the format has that. An integer wraps unless it saturates.
  uint64_t pattern_of(double value, Rounding rounding = Rounding::Nearest,
                      bool saturates = false) const;
};

namespace formats {

using enum Format::Kind;

inline constexpr Format f64{"f64", Ieee, 64, 52, 1023};
inline constexpr Format f32{"f32", Ieee, 32, 23, 127};
inline constexpr Format tf32{"tf32", Ieee, 32, 23, 127, 13};
inline constexpr Format f16{"f16", Ieee, 16, 10, 15};
inline constexpr Format bf16{"bf16", Ieee, 16, 7, 127};
inline constexpr Format e5m2{"e5m2", Ieee, 8, 2, 15};
inline constexpr Format e4m3{"e4m3", OneNan, 8, 3, 7};
inline constexpr Format e5m2_fnuz{"e5m2fnuz", UnsignedZero, 8, 2, 16};
inline constexpr Format e4m3_fnuz{"e4m3fnuz", UnsignedZero, 8, 3, 8};
inline constexpr Format e3m2{"e3m2", Finite, 6, 2, 3};
inline constexpr Format e2m3{"e2m3", Finite, 6, 3, 1};
inline constexpr Format e2m1{"e2m1", Finite, 4, 1, 1};
inline constexpr Format s32{"s32", Signed, 32};
inline constexpr Format s8{"s8", Signed, 8};
inline constexpr Format u8{"u8", Unsigned, 8};
inline constexpr Format s4{"s4", Signed, 4};
inline constexpr Format u4{"u4", Unsigned, 4};
inline constexpr Format b1{"b1", Unsigned, 1};

/// Null if there is none of this name.
const Format *named(std::string_view name);

} // namespace formats
} // namespace gridtest::simulator
