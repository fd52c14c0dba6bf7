// Operations on integers, bits and predicates.
//
// Arithmetic that wraps is done on unsigned types, and serves the signed ones too.
#include "simulator/ptx/operation.h"

#include <algorithm>
#include <functional>
#include <limits>

namespace gridtest::simulator::ptx {
namespace {

using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using s16 = int16_t;
using s32 = int32_t;
using s64 = int64_t;

template <typename T> constexpr u32 k_bits = 8 * sizeof(T);

/// The type of twice the width.
template <typename T>
using Wide = std::conditional_t<
    sizeof(T) == 8, std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>,
    std::conditional_t<sizeof(T) == 4, std::conditional_t<std::is_signed_v<T>, s64, u64>,
                       std::conditional_t<std::is_signed_v<T>, s32, u32>>>;

template <typename T> Element<T> high_product(T a, T b) { return Wide<T>{a} * b >> k_bits<T>; }

s32 clamp_to_s32(s64 value) { return std::clamp<s64>(value, INT32_MIN, INT32_MAX); }

u64 low_bits(u32 count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

// Division by zero gives a value that PTX leaves to the machine.
template <typename T> T quotient(T a, T b) {
  if (std::is_signed_v<T> && b == static_cast<T>(-1))
    return -static_cast<Element<T>>(a);
  return b == 0 ? static_cast<T>(-1) : a / b;
}

template <typename T> T remainder(T a, T b) {
  if (std::is_signed_v<T> && b == static_cast<T>(-1))
    return 0;
  return b == 0 ? static_cast<T>(-1) : a % b;
}

template <typename T> T shift_right(T a, u32 count) {
  if constexpr (std::is_signed_v<T>)
    return a >> std::min(count, k_bits<T> - 1);
  else
    return count < k_bits<T> ? a >> count : 0;
}

template <typename T> T extract_field(T a, u32 position, u32 length) {
  position &= 0xff;
  length &= 0xff;
  const u64 field = static_cast<u64>(shift_right(a, position)) & low_bits(length);
  const bool is_negative =
      std::is_signed_v<T> && length != 0 && field >> (std::min(length, 64U) - 1) != 0;
  return is_negative ? field | ~low_bits(length) : field;
}

template <typename T> T insert_field(T field, T base, u32 position, u32 length) {
  position &= 0xff;
  if (position >= k_bits<T>)
    return base;
  const T mask = low_bits(length & 0xff) << position;
  return (base & ~mask) | (field << position & mask);
}

template <typename T> u32 highest_significant_bit(T a) {
  return std::bit_width(static_cast<std::make_unsigned_t<T>>(a < 0 ? ~a : a)) - 1;
}

u32 permute_bytes(u32 a, u32 b, u32 selectors) {
  u32 result = 0;
  for (u32 index = 0; index < 4; ++index, selectors >>= 4) {
    const u32 byte = (u64{b} << 32 | a) >> 8 * (selectors & 7) & 0xff;
    result |= ((selectors & 8) != 0 ? (byte >> 7) * 0xff : byte) << 8 * index;
  }
  return result;
}

/// `Selectors` holds the four that the mode can choose from, the first lowest.
template <u64 Selectors> void add_permute_mode(Operations &table, std::string_view name) {
  table.rare<u32, u32, u32, u32>(
      name, "", [](u32 a, u32 b, u32 c) { return permute_bytes(a, b, Selectors >> 16 * (c & 3)); });
}

u32 look_up_bits(u32 a, u32 b, u32 c, u32 truth_table) {
  u32 result = 0;
  for (u32 row = 0; row < 8; ++row)
    if ((truth_table >> row & 1) != 0)
      result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
  return result;
}

u32 find_nth_set_bit(u32 mask, u32 base, s32 offset) {
  if (offset == 0)
    return base < 32 && has_lane(mask, base) ? base : ~0U;
  s64 left = offset < 0 ? -s64{offset} : offset;
  for (u32 position = base; position < 32; position += offset < 0 ? -1 : 1)
    if (has_lane(mask, position) && --left == 0)
      return position;
  return ~0U;
}

/// The sum of `c` and the products of the `A`s in `a` with the `B`s in `b`.
template <typename A, typename B> u32 dot_product(u32 a, u32 b, u32 c) {
  for (u32 index = 0; index < 4 / sizeof(A); ++index)
    c += static_cast<A>(a >> k_bits<A> * index) * static_cast<B>(b >> 8 * index);
  return c;
}

template <typename A8, typename A16, typename B>
void add_dot_products(Operations &table, std::string_view types) {
  table.rare<u32, u32, u32, u32>("dp4a", types,
                                 [](u32 a, u32 b, u32 c) { return dot_product<A8, B>(a, b, c); });
  table.rare<u32, u32, u32, u32>("dp2a.lo", types,
                                 [](u32 a, u32 b, u32 c) { return dot_product<A16, B>(a, b, c); });
  table.rare<u32, u32, u32, u32>(
      "dp2a.hi", types, [](u32 a, u32 b, u32 c) { return dot_product<A16, B>(a, b >> 16, c); });
}

template <typename Half, typename Function> u32 on_halves(u32 a, u32 b, Function function) {
  const auto half = [&](u32 shift) {
    return u32{
        static_cast<u16>(function(static_cast<Half>(a >> shift), static_cast<Half>(b >> shift)))};
  };
  return half(16) << 16 | half(0);
}

/// What does not depend on the sign. `U` is unsigned, and `types` are all three of its width.
template <typename U> void add_signless(Operations &table, std::string_view types) {
  using E = Element<U>;
  table.common<U, U>("mov", types, [](U a) { return a; });
  table.common<U, U, U>("add", types, [](E a, E b) { return a + b; });
  table.common<U, U, U>("sub", types, [](E a, E b) { return a - b; });
  table.common<U, U, U>("mul.lo", types, [](E a, E b) { return a * b; });
  table.common<U, U, U, U>("mad.lo", types, [](E a, E b, E c) { return a * b + c; });
  table.common<U, U>("neg", types, [](E a) { return -a; });
  table.common<U, U, U>("and", types, std::bit_and());
  table.common<U, U, U>("or", types, std::bit_or());
  table.common<U, U, U>("xor", types, std::bit_xor());
  table.common<U, U>("not", types, std::bit_not());
  table.common<U, U, u32>("shl", types, [](E a, u32 n) { return n < k_bits<U> ? a << n : 0; });
  table.common<U, U, U, bool>("selp", types, [](U a, U b, bool p) { return p ? a : b; });
  table.common<bool, U, U>("setp.eq", types, std::equal_to());
  table.common<bool, U, U>("setp.ne", types, std::not_equal_to());
  table.rare<U, U>("cnot", types, std::logical_not());
}

template <typename T> void add_by_sign(Operations &table, std::string_view shift_types) {
  using E = Element<T>;
  const std::string_view type = type_of<T>().name;
  table.common<T, T, u32>("shr", shift_types, [](T a, u32 n) { return shift_right(a, n); });
  table.common<T, T, T>("min", type, [](T a, T b) { return a < b ? a : b; });
  table.common<T, T, T>("max", type, [](T a, T b) { return a < b ? b : a; });
  table.common<bool, T, T>("setp.lt", type, std::less());
  table.common<bool, T, T>("setp.le", type, std::less_equal());
  table.rare<T, T, T>("div", type, [](T a, T b) { return quotient(a, b); });
  table.rare<T, T, T>("rem", type, [](T a, T b) { return remainder(a, b); });
  table.rare<T, T, T, T>("mad.hi", type, [](T a, T b, E c) { return high_product(a, b) + c; });
  table.rare<T, T, T, T>("sad", type, [](T a, T b, E c) {
    return c + static_cast<E>(std::max(a, b)) - static_cast<E>(std::min(a, b));
  });
  if constexpr (std::is_signed_v<T>)
    table.rare<T, T>("abs", type,
                     [](T a) { return a < 0 ? -static_cast<E>(a) : static_cast<E>(a); });
  if constexpr (sizeof(T) == 4)
    table.common<T, T, T>("mul.hi", type, [](T a, T b) { return high_product(a, b); });
  else
    table.rare<T, T, T>("mul.hi", type, [](T a, T b) { return high_product(a, b); });
  if constexpr (sizeof(T) < 8) {
    using W = Wide<T>;
    table.common<W, T, T>("mul.wide", type, [](W a, W b) { return a * b; });
    table.common<W, T, T, W>("mad.wide", type, [](W a, W b, Element<W> c) { return a * b + c; });
  }
  if constexpr (sizeof(T) > 2) {
    table.common<T, T, u32, u32>("bfe", type,
                                 [](T a, u32 at, u32 n) { return extract_field(a, at, n); });
    table.rare<u32, T>("bfind", type, [](T a) { return highest_significant_bit(a); });
    table.rare<u32, T>("bfind.shiftamt", type, [](T a) {
      const u32 bit = highest_significant_bit(a);
      return bit == ~0U ? bit : k_bits<T> - 1 - bit;
    });
  }
}

template <typename U> void add_bit_operations(Operations &table, std::string_view type) {
  table.rare<u32, U>("popc", type, [](U a) { return std::popcount(a); });
  table.rare<u32, U>("clz", type, [](U a) { return std::countl_zero(a); });
  table.rare<U, U>("brev", type, [](U a) { return __builtin_bitreverse64(a) >> (64 - k_bits<U>); });
  table.rare<U, U, U, u32, u32>("bfi", type,
                                [](U a, U b, u32 at, u32 n) { return insert_field(a, b, at, n); });

  // The parts of add.cc and its kin, which have no names in PTX.
  table.rare<U, U, U, bool>("$add", type, [](U a, U b, bool c) { return a + b + c; });
  table.rare<bool, U, U, bool>("$add.carry", type,
                               [](U a, U b, bool c) { return c ? a >= ~b : a > ~b; });
}

template <typename T> void add_24_bit(Operations &table) {
  static constexpr auto k_product = [](u32 a, u32 b) {
    return static_cast<u64>(s64{static_cast<T>(a << 8) >> 8} * (static_cast<T>(b << 8) >> 8));
  };
  const std::string_view type = type_of<T>().name;
  table.rare<T, T, T>("mul24.lo", type, k_product);
  table.rare<T, T, T>("mul24.hi", type, [](T a, T b) { return k_product(a, b) >> 16; });
  table.rare<T, T, T, T>("mad24.lo", type, [](T a, T b, T c) { return k_product(a, b) + c; });
  table.rare<T, T, T, T>("mad24.hi", type,
                         [](T a, T b, T c) { return (k_product(a, b) >> 16) + c; });
  table.rare<T, T, u32>("szext.wrap", type, [](T a, u32 n) { return extract_field(a, 0, n & 31); });
  table.rare<T, T, u32>("szext.clamp", type,
                        [](T a, u32 n) { return extract_field(a, 0, std::min(n, 32U)); });
}

template <typename Half> void add_packed(Operations &table, std::string_view type) {
  table.rare<u32, u32, u32>("add", type,
                            [](u32 a, u32 b) { return on_halves<Half>(a, b, std::plus()); });
  table.rare<u32, u32, u32>("min", type,
                            [](u32 a, u32 b) { return on_halves<Half>(a, b, std::ranges::min); });
  table.rare<u32, u32, u32>("max", type,
                            [](u32 a, u32 b) { return on_halves<Half>(a, b, std::ranges::max); });
}

void add_32_bit(Operations &table) {
  static constexpr auto k_join = [](u32 low, u32 high) { return u64{high} << 32 | low; };
  table.common<u32, u32, u32, u32>(
      "shf.l.wrap", "b32", [](u32 a, u32 b, u32 n) { return b << (n & 31) | a >> 1 >> (~n & 31); });
  table.common<u32, u32, u32, u32>(
      "shf.r.wrap", "b32", [](u32 a, u32 b, u32 n) { return a >> (n & 31) | b << 1 << (~n & 31); });
  table.rare<u32, u32, u32, u32>("shf.l.clamp", "b32", [](u32 a, u32 b, u32 n) {
    return k_join(a, b) << std::min(n, 32U) >> 32;
  });
  table.rare<u32, u32, u32, u32>(
      "shf.r.clamp", "b32", [](u32 a, u32 b, u32 n) { return k_join(a, b) >> std::min(n, 32U); });
  table.rare<u32, u32, u32, u32>("prmt", "b32",
                                 [](u32 a, u32 b, u32 c) { return permute_bytes(a, b, c); });
  add_permute_mode<0x6543'5432'4321'3210>(table, "prmt.b32.f4e");
  add_permute_mode<0x0123'7012'6701'5670>(table, "prmt.b32.b4e");
  add_permute_mode<0x3333'2222'1111'0000>(table, "prmt.b32.rc8");
  add_permute_mode<0x3333'3222'3211'3210>(table, "prmt.b32.ecl");
  add_permute_mode<0x3210'2210'1110'0000>(table, "prmt.b32.ecr");
  add_permute_mode<0x3232'1010'3232'1010>(table, "prmt.b32.rc16");
  table.rare<u32, u32, u32, u32, u32>(
      "lop3", "b32", [](u32 a, u32 b, u32 c, u32 t) { return look_up_bits(a, b, c, t); });
  table.rare<u32, u32, u32, s32>("fns", "b32",
                                 [](u32 a, u32 b, s32 c) { return find_nth_set_bit(a, b, c); });
  table.rare<u32, u32, u32>("bmsk.wrap", "b32",
                            [](u32 at, u32 n) { return low_bits(n & 31) << (at & 31); });
  table.rare<u32, u32, u32>("bmsk.clamp", "b32",
                            [](u32 at, u32 n) { return low_bits(n) << std::min(at, 32U); });

  table.rare<s32, s32, s32>("add.sat", "s32", [](s64 a, s64 b) { return clamp_to_s32(a + b); });
  table.rare<s32, s32, s32>("sub.sat", "s32", [](s64 a, s64 b) { return clamp_to_s32(a - b); });
  table.rare<s32, s32, s32, s32>(
      "mad.hi.sat", "s32", [](s64 a, s64 b, s64 c) { return clamp_to_s32((a * b >> 32) + c); });
  table.rare<s32, s32>("$relu", "s32", [](s32 a) { return std::max(a, 0); });
  table.rare<u32, u32>("$relu", "s16x2",
                       [](u32 a) { return on_halves<s16>(a, 0, std::ranges::max); });
  add_24_bit<u32>(table);
  add_24_bit<s32>(table);
  add_packed<u16>(table, "u16x2");
  add_packed<s16>(table, "s16x2");
  add_dot_products<uint8_t, u16, uint8_t>(table, "u32.u32");
  add_dot_products<uint8_t, u16, int8_t>(table, "u32.s32");
  add_dot_products<int8_t, s16, uint8_t>(table, "s32.u32");
  add_dot_products<int8_t, s16, int8_t>(table, "s32.s32");

  // The parts of a move between a register and a vector.
  table.common<u64, u32, u32>("$pack", "b64", k_join);
  table.common<u32, u16, u16>("$pack", "b32", [](u32 a, u32 b) { return b << 16 | a; });
  table.rare<u16, uint8_t, uint8_t>("$pack", "b16", [](u32 a, u32 b) { return b << 8 | a; });
  table.common<u32, u64>("$high", "b64", [](u64 a) { return a >> 32; });
  table.rare<u16, u32>("$high", "b32", [](u32 a) { return a >> 16; });
  table.rare<uint8_t, u16>("$high", "b16", [](u16 a) { return a >> 8; });
}

} // namespace

void add_integer_operations(Operations &table) {
  add_signless<u16>(table, "b16 u16 s16");
  add_signless<u32>(table, "b32 u32 s32");
  add_signless<u64>(table, "b64 u64 s64");
  add_by_sign<u16>(table, "b16 u16");
  add_by_sign<u32>(table, "b32 u32");
  add_by_sign<u64>(table, "b64 u64");
  add_by_sign<s16>(table, "s16");
  add_by_sign<s32>(table, "s32");
  add_by_sign<s64>(table, "s64");
  add_bit_operations<u32>(table, "b32");
  add_bit_operations<u64>(table, "b64");
  add_32_bit(table);

  table.common<bool, bool>("mov", "pred", std::identity());
  table.common<bool, bool>("not", "pred", std::logical_not());
  table.common<bool, bool, bool>("and", "pred", std::bit_and());
  table.common<bool, bool, bool>("or", "pred", std::bit_or());
  table.common<bool, bool, bool>("xor", "pred", std::bit_xor());
}

} // namespace gridtest::simulator::ptx
