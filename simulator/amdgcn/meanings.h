// Integer meanings that the scalar and the vector unit share.
#pragma once

#include "simulator/amdgcn/apply.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace gridtest::simulator::amdgcn::meaning {

template <typename T> inline constexpr unsigned k_width = sizeof(T) * 8;

inline constexpr auto move = [](auto a) { return a; };
inline constexpr auto bit_not = [](auto a) { return ~a; };
inline constexpr auto bit_and = [](auto a, auto b) { return a & b; };
inline constexpr auto bit_or = [](auto a, auto b) { return a | b; };
inline constexpr auto bit_xor = [](auto a, auto b) { return a ^ b; };
inline constexpr auto bit_xnor = [](auto a, auto b) { return ~(a ^ b); };

inline constexpr auto shift_left = []<typename T>(T a, u32 by) { return a << by % k_width<T>; };
inline constexpr auto shift_right = []<typename T>(T a, u32 by) { return a >> by % k_width<T>; };

inline constexpr auto multiply = [](u32 a, u32 b) { return a * b; };
inline constexpr auto multiply_high = [](u32 a, u32 b) { return u32(u64{a} * b >> 32); };
inline constexpr auto multiply_high_signed = [](i32 a, i32 b) { return i32(i64{a} * b >> 32); };

inline constexpr auto add_carrying = [](u32 a, u32 b, bool carry = false) {
  const u32 sum = a + b + u32{carry};
  return Flagged<u32>{sum, carry ? sum <= a : sum < a};
};
inline constexpr auto subtract_borrowing = [](u32 a, u32 b, bool borrow = false) {
  return Flagged<u32>{a - b - u32{borrow}, borrow ? a <= b : a < b};
};

// Searches for a bit give -1 if there is none.
inline constexpr auto leading_zeros = [](auto a) { return a == 0 ? -1 : std::countl_zero(a); };
inline constexpr auto trailing_zeros = [](auto a) { return a == 0 ? -1 : std::countr_zero(a); };
inline constexpr auto leading_signs = []<typename T>(T a) {
  return leading_zeros(static_cast<std::make_unsigned_t<T>>(a < 0 ? ~a : a));
};

inline constexpr auto reverse_bits = []<typename T>(T a) {
  return static_cast<T>(__builtin_bitreverse64(a) >> (64 - k_width<T>));
};

template <typename T> T saturated(i64 exact) {
  using Limits = std::numeric_limits<T>;
  return static_cast<T>(std::clamp<i64>(exact, Limits::min(), Limits::max()));
}

inline constexpr auto next_random = [](u32 a) { return a << 1 ^ (a >> 31) * 197; };

template <typename T> T bit_mask(u32 width, u32 offset) {
  return ((T{1} << width % k_width<T>)-1) << offset % k_width<T>;
}

/// Extended as `T` is. A field may reach beyond the top bit.
template <typename T> T bit_field(T a, u32 offset, u32 width) {
  const unsigned unused = (k_width<T> - std::min(width, k_width<T>)) % k_width<T>;
  const auto shifted = static_cast<std::make_unsigned_t<T>>(shift_right(a, offset));
  return width == 0 ? 0 : static_cast<T>(shifted << unused) >> unused;
}

} // namespace gridtest::simulator::amdgcn::meaning
