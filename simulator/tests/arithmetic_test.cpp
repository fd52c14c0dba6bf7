// Lane arithmetic against LLVM's software floating point, on seeded values near every boundary.
#include "simulator/core/formats.h"

#include <gtest/gtest.h>
#include <llvm/ADT/APFloat.h>

#include <random>

namespace gridtest::simulator {
namespace {

using llvm::APFloat;

constexpr std::pair<Rounding, llvm::RoundingMode> k_modes[] = {
    {Rounding::Nearest, APFloat::rmNearestTiesToEven},
    {Rounding::Zero, APFloat::rmTowardZero},
    {Rounding::Down, APFloat::rmTowardNegative},
    {Rounding::Up, APFloat::rmTowardPositive}};

uint64_t bits_of(const APFloat &value) { return value.bitcastToAPInt().getZExtValue(); }

APFloat converted(APFloat value, const llvm::fltSemantics &format, llvm::RoundingMode mode) {
  bool is_inexact = false;
  value.convert(format, mode, &is_inexact);
  return value;
}

/// Few digits make ties and exact results common.
double random_value(std::mt19937_64 &random, int exponents) {
  const int digits = 1 + static_cast<int>(random() % 30);
  const double magnitude = std::ldexp(
      random() >> (64 - digits), static_cast<int>(random() % (2 * exponents)) - exponents - digits);
  return random() % 2 == 0 ? magnitude : -magnitude;
}

TEST(Arithmetic, NarrowsInEveryMode) {
  std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 20000; ++round)
    for (const auto &[rounding, mode] : k_modes) {
      const double value = random_value(random, round % 2 == 0 ? 30 : 150);
      ASSERT_EQ(to_half(value, rounding),
                bits_of(converted(APFloat(value), APFloat::IEEEhalf(), mode)))
          << value;
      ASSERT_EQ(to_bfloat(value, rounding),
                bits_of(converted(APFloat(value), APFloat::BFloat(), mode)))
          << value;
    }
}

TEST(Arithmetic, WidensEveryHalf) {
  for (unsigned bits = 0; bits <= 0xffff; ++bits) {
    const APFloat half(APFloat::IEEEhalf(), llvm::APInt(16, bits));
    ASSERT_TRUE(half.isNaN()
                    ? std::isnan(half_to_float(bits))
                    : APFloat(half_to_float(bits)).bitwiseIsEqual(APFloat(half.convertToFloat())));
  }
}

const std::pair<const Format &, const llvm::fltSemantics &> k_formats[] = {
    {formats::f16, APFloat::IEEEhalf()},
    {formats::bf16, APFloat::BFloat()},
    {formats::e5m2, APFloat::Float8E5M2()},
    {formats::e4m3, APFloat::Float8E4M3FN()},
    {formats::e5m2_fnuz, APFloat::Float8E5M2FNUZ()},
    {formats::e4m3_fnuz, APFloat::Float8E4M3FNUZ()},
    {formats::e3m2, APFloat::Float6E3M2FN()},
    {formats::e2m3, APFloat::Float6E2M3FN()},
    {formats::e2m1, APFloat::Float4E2M1FN()}};

TEST(Formats, GiveEveryPatternItsValue) {
  for (const auto &[format, semantics] : k_formats)
    for (unsigned bits = 0; bits >> format.bits == 0; ++bits) {
      const APFloat narrow(semantics, llvm::APInt(format.bits, bits));
      const APFloat value(format.value_of(bits));
      ASSERT_TRUE(narrow.isNaN() ? value.isNaN()
                                 : value.bitwiseIsEqual(APFloat(narrow.convertToDouble())))
          << format.name << " " << bits;
    }
}

TEST(Formats, RoundInEveryMode) {
  std::mt19937_64 random(3); // NOLINT(bugprone-random-generator-seed)
  for (const auto &[format, semantics] : k_formats)
    for (int round = 0; round < 3000; ++round)
      for (const auto &[rounding, mode] : k_modes) {
        const double value = random_value(random, format.bias + 8);
        const APFloat narrow = converted(APFloat(value), semantics, mode);
        const uint64_t pattern = format.pattern_of(value, rounding);
        ASSERT_TRUE(narrow.isNaN() ? std::isnan(format.value_of(pattern))
                                   : pattern == bits_of(narrow))
            << format.name << " " << value;
      }
}

TEST(Arithmetic, FusesWithOneRounding) {
  std::mt19937_64 random(2); // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 20000; ++round) {
    const auto operand = [&] { return to_bfloat(random_value(random, 60)); };
    const auto exact = [](uint16_t bits) {
      return APFloat(APFloat::BFloat(), llvm::APInt(16, bits));
    };
    const uint16_t a = operand(), b = operand(), c = operand();
    const float x = bfloat_to_float(a), y = bfloat_to_float(b), z = bfloat_to_float(c);
    APFloat narrow = exact(a);
    narrow.fusedMultiplyAdd(exact(b), exact(c), APFloat::rmNearestTiesToEven);
    ASSERT_EQ(to_bfloat(fma_for_narrowing(x, y, z)), bits_of(narrow));
    for (const auto &[rounding, mode] : k_modes) {
      APFloat wide(x);
      wide.fusedMultiplyAdd(APFloat(y), APFloat(z), mode);
      ASSERT_EQ(std::bit_cast<uint32_t>(rounded_fma(x, y, z, rounding)), bits_of(wide));
    }
  }
}

} // namespace
} // namespace gridtest::simulator
