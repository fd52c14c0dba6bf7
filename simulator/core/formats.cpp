#include "simulator/core/formats.h"

#include "simulator/core/lanes.h"

#include <algorithm>

namespace gridtest::simulator {
namespace {

using Kind = Format::Kind;

/// The pattern of the largest number.
uint64_t largest(const Format &format) {
  const uint64_t ones = lowest_lanes(format.bits - 1);
  const uint64_t infinity = ones >> format.fraction_bits << format.fraction_bits;
  return format.kind == Kind::Ieee     ? infinity - (uint64_t{1} << format.ignored_bits)
         : format.kind == Kind::OneNan ? ones - 1
                                       : ones;
}

uint64_t integer_pattern(const Format &format, double value, bool saturates) {
  const double span = std::ldexp(1, format.bits),
               least = format.kind == Kind::Signed ? -span / 2 : 0;
  return saturate_to<int64_t>(saturates ? std::clamp(value, least, least + span - 1) : value) &
         lowest_lanes(format.bits);
}

} // namespace

double Format::value_of(uint64_t pattern) const {
  pattern &= lowest_lanes(bits) & ~lowest_lanes(ignored_bits);
  const bool is_negative = pattern >> (bits - 1) != 0;
  if (is_integer())
    return static_cast<double>(pattern) -
           (is_negative && kind == Kind::Signed ? std::ldexp(1, bits) : 0);
  const uint64_t size = pattern & lowest_lanes(bits - 1),
                 fraction = size & lowest_lanes(fraction_bits);
  const int exponent = size >> fraction_bits;
  double value = std::ldexp(fraction | (exponent != 0 ? uint64_t{1} << fraction_bits : 0),
                            std::max(exponent, 1) - bias - fraction_bits);
  if (size > largest(*this))
    value = kind == Kind::Ieee && fraction == 0 ? INFINITY : NAN;
  if (kind == Kind::UnsignedZero && is_negative && size == 0)
    value = NAN;
  return is_negative ? -value : value;
}

uint64_t Format::pattern_of(double value, Rounding rounding, bool saturates) const {
  if (is_integer())
    return integer_pattern(*this, round_to_integral(value, rounding), saturates);
  const uint64_t sign_bit = uint64_t{1} << (bits - 1), sign = std::signbit(value) ? sign_bit : 0;
  const uint64_t nan =
      kind == Kind::UnsignedZero ? sign_bit : (sign_bit - 1) & ~lowest_lanes(ignored_bits);
  if (std::isnan(value))
    return nan;
  uint64_t size = UINT64_MAX;
  if (std::isfinite(value)) {
    const int exponent = std::max(value == 0 ? INT16_MIN : std::ilogb(value), 1 - bias);
    const double units =
        round_to_integral(std::ldexp(value, fraction_bits - ignored_bits - exponent), rounding);
    // A fraction that rounds up to 2 carries into the exponent.
    size = (static_cast<uint64_t>(exponent + bias - 1) << fraction_bits) +
           (static_cast<uint64_t>(std::fabs(units)) << ignored_bits);
    saturates |=
        rounding == Rounding::Zero || rounding == (sign != 0 ? Rounding::Up : Rounding::Down);
  }
  if (size <= largest(*this))
    return size == 0 && kind == Kind::UnsignedZero ? 0 : sign | size;
  if (saturates || kind == Kind::Finite)
    return sign | largest(*this);
  return kind == Kind::Ieee ? sign | (largest(*this) + (uint64_t{1} << ignored_bits)) : sign | nan;
}

const Format *formats::named(std::string_view name) {
  for (const Format *format : {&f64, &f32, &tf32, &f16, &bf16, &e5m2, &e4m3, &e5m2_fnuz, &e4m3_fnuz,
                               &e3m2, &e2m3, &e2m1, &s32, &s8, &u8, &s4, &u4, &b1})
    if (format->name == name)
      return format;
  return nullptr;
}

} // namespace gridtest::simulator
