// Directed rounding borrows the host's rounding mode for one operation. The 16-bit formats are
// converted by hand, since not every host has instructions for them.
#include "simulator/core/arithmetic.h"

#include <algorithm>
#include <cfenv>

namespace gridtest::simulator {
namespace {

/// Operands and result pass through volatile objects, which keeps the operation between the two
/// changes of mode.
template <typename Result, typename Operation, typename... Operands>
Result with_rounding(Rounding rounding, Operation operation, Operands... operands) {
  if (rounding == Rounding::Nearest)
    return operation(operands...);
  constexpr int k_modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  const auto reload = []<typename T>(T value) -> T {
    volatile T copy = value;
    return copy;
  };
  std::fesetround(k_modes[static_cast<int>(rounding)]);
  volatile Result result = operation(reload(operands)...);
  std::fesetround(FE_TONEAREST);
  return result;
}

uint16_t narrow(double value, int fraction_bits, Rounding rounding) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const uint32_t infinity = 0x7fff >> fraction_bits << fraction_bits;
  const bool negative = std::signbit(value);
  const uint32_t sign = negative ? 0x8000 : 0;
  const auto bits = std::bit_cast<uint64_t>(std::fabs(value));
  if (std::isnan(value))
    return sign | infinity | 1U << (fraction_bits - 1) | (bits >> (52 - fraction_bits) & 0x7fff);
  if (std::isinf(value))
    return sign | infinity;
  if (bits == 0)
    return sign;

  const int exponent = static_cast<int>(bits >> 52) - 1023 + bias;
  const uint64_t significand = (bits & ((uint64_t{1} << 52) - 1)) | uint64_t{1} << 52;
  const int dropped_bits = std::min(52 - fraction_bits + std::max(1 - exponent, 0), 60);
  const uint64_t dropped = significand & ((uint64_t{1} << dropped_bits) - 1);
  const uint64_t half = uint64_t{1} << (dropped_bits - 1);
  // The significand's leading one carries into the exponent field, as rounding up may too.
  uint64_t result = (static_cast<uint64_t>(std::max(exponent - 1, 0)) << fraction_bits) +
                    (significand >> dropped_bits);
  const bool outwards = rounding == (negative ? Rounding::Down : Rounding::Up);
  if (rounding == Rounding::Nearest)
    result += dropped > half || (dropped == half && result % 2 == 1) ? 1 : 0;
  else
    result += outwards && dropped != 0 ? 1 : 0;
  if (result >= infinity)
    result = outwards || rounding == Rounding::Nearest ? infinity : infinity - 1;
  return sign | result;
}

} // namespace

template <typename F> F rounded_add(F a, F b, Rounding rounding) {
  return with_rounding<F>(rounding, [](F x, F y) { return x + y; }, a, b);
}

template <typename F> F rounded_multiply(F a, F b, Rounding rounding) {
  return with_rounding<F>(rounding, [](F x, F y) { return x * y; }, a, b);
}

template <typename F> F rounded_divide(F a, F b, Rounding rounding) {
  return with_rounding<F>(rounding, [](F x, F y) { return x / y; }, a, b);
}

template <typename F> F rounded_fma(F a, F b, F c, Rounding rounding) {
  return with_rounding<F>(rounding, [](F x, F y, F z) { return std::fma(x, y, z); }, a, b, c);
}

template <typename F> F rounded_sqrt(F a, Rounding rounding) {
  return with_rounding<F>(rounding, [](F x) { return std::sqrt(x); }, a);
}

template <typename To, typename From> To rounded_convert(From value, Rounding rounding) {
  // Compilers convert unsigned integers by a subtraction, which gives -0 when rounding down.
  if (value == 0)
    return static_cast<To>(value);
  return with_rounding<To>(rounding, [](From x) { return static_cast<To>(x); }, value);
}

template float rounded_add(float, float, Rounding);
template double rounded_add(double, double, Rounding);
template float rounded_multiply(float, float, Rounding);
template double rounded_multiply(double, double, Rounding);
template float rounded_divide(float, float, Rounding);
template double rounded_divide(double, double, Rounding);
template float rounded_fma(float, float, float, Rounding);
template double rounded_fma(double, double, double, Rounding);
template float rounded_sqrt(float, Rounding);
template double rounded_sqrt(double, Rounding);
template float rounded_convert(int64_t, Rounding);
template float rounded_convert(uint64_t, Rounding);
template float rounded_convert(double, Rounding);
template double rounded_convert(int64_t, Rounding);
template double rounded_convert(uint64_t, Rounding);
template double rounded_convert(double, Rounding);

// An inexact result goes to the neighbour whose last bit is odd, which can never look like a tie.
double fma_for_narrowing(double a, double b, double c) {
  const double below = rounded_fma(a, b, c, Rounding::Down);
  const double above = rounded_fma(a, b, c, Rounding::Up);
  return below != above && std::bit_cast<uint64_t>(below) % 2 == 1 ? below : above;
}

double integer_for_narrowing(uint64_t magnitude, bool negative) {
  constexpr uint64_t k_low_bits = 0x7ff;
  if (magnitude >> 53 != 0 && (magnitude & k_low_bits) != 0)
    magnitude = (magnitude & ~k_low_bits) | (k_low_bits + 1);
  return negative ? -static_cast<double>(magnitude) : static_cast<double>(magnitude);
}

uint16_t to_half(double value, Rounding rounding) { return narrow(value, 10, rounding); }
uint16_t to_bfloat(double value, Rounding rounding) { return narrow(value, 7, rounding); }

} // namespace gridtest::simulator
