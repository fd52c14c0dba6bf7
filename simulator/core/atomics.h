// What each atomic update makes of the old value and its operands, on either vendor.
#pragma once

#include "simulator/core/arithmetic.h"

#include <algorithm>

namespace gridtest::simulator::atomics {

inline constexpr auto exchange = [](auto, auto a) { return a; };
inline constexpr auto add = [](auto old, auto a) { return old + a; };
inline constexpr auto subtract = [](auto old, auto a) { return old - a; };
inline constexpr auto subtract_from = [](auto old, auto a) { return a - old; };
inline constexpr auto least = [](auto old, auto a) { return std::min(old, a); };
inline constexpr auto most = [](auto old, auto a) { return std::max(old, a); };
inline constexpr auto least_number = [](auto old, auto a) { return minimum_number(old, a); };
inline constexpr auto most_number = [](auto old, auto a) { return maximum_number(old, a); };
inline constexpr auto bit_and = [](auto old, auto a) { return old & a; };
inline constexpr auto bit_or = [](auto old, auto a) { return old | a; };
inline constexpr auto bit_xor = [](auto old, auto a) { return old ^ a; };
inline constexpr auto mask_or = [](auto old, auto mask, auto a) { return (old & ~mask) | a; };
inline constexpr auto increment = [](auto old, auto limit) { return old >= limit ? 0 : old + 1; };
inline constexpr auto decrement = [](auto old, auto limit) {
  return old - 1 >= limit ? limit : old - 1;
};
inline constexpr auto swap_if = [](auto old, auto a, auto expected) {
  return old == expected ? a : old;
};
inline constexpr auto if_swap = [](auto old, auto expected, auto a) {
  return swap_if(old, a, expected);
};

/// Of two pairs of 16-bit numbers. A sum that is no number becomes `k_nan`, unless that is 0.
template <float (*widen)(uint16_t), uint16_t (*narrow)(double, Rounding), uint16_t k_nan = 0>
inline constexpr auto add_halves = [](uint32_t old, uint32_t a) {
  const auto sum = [&](unsigned at) {
    const double value = fma_for_narrowing(widen(old >> at), 1, widen(a >> at));
    return uint32_t{k_nan != 0 && std::isnan(value) ? k_nan : narrow(value, Rounding::Nearest)}
           << at;
  };
  return sum(0) | sum(16);
};

} // namespace gridtest::simulator::atomics
