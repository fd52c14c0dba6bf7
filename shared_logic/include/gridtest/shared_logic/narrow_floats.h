// The exact values of the 16-bit floating-point formats.
#pragma once

#include <stdint.h>

namespace gridtest::shared_logic {

/// A NaN keeps its sign and payload.
constexpr float half_to_float(uint16_t bits) {
  const uint32_t sign = uint32_t{bits} >> 15 << 31, size = bits & 0x7fffU;
  if (size < 0x400)
    return (sign ? -0x1p-24F : 0x1p-24F) * size;
  return __builtin_bit_cast(float, sign | ((size << 13) + ((size < 0x7c00 ? 112U : 224U) << 23)));
}

constexpr float bfloat_to_float(uint16_t bits) {
  return __builtin_bit_cast(float, uint32_t{bits} << 16);
}

} // namespace gridtest::shared_logic
