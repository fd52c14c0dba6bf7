// The vector unit's moves, bit operations and integer arithmetic.
#include "simulator/amdgcn/meanings.h"
#include "simulator/amdgcn/table.h"

namespace gridtest::simulator::amdgcn {
namespace {

using namespace meaning;

/// A 64-bit sum in 32-bit steps, which spares the host from interleaving the two rows.
u64 add_halves(u32 low, u32 high, u64 other) {
  const Flagged<u32> sum = add_carrying(low, static_cast<u32>(other));
  return u64{high + static_cast<u32>(other >> 32) + u32{sum.flag}} << 32 | sum.value;
}

u32 low24(u32 a) { return a & 0xffffff; }
i64 signed24(u32 a) { return static_cast<i32>(a << 8) >> 8; }

/// Selectors 0 to 7 take a byte, 8 to 11 repeat a half's sign, 12 is zero and the rest are ones.
u32 permute_bytes(u32 high, u32 low, u32 selectors) {
  const u64 bytes = u64{high} << 32 | low;
  u32 result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const u32 selector = selectors >> shift & 0xff;
    const u64 byte = selector < 8    ? bytes >> selector * 8
                     : selector < 12 ? 0 - (bytes >> ((selector - 8) * 16 + 15) & 1)
                                     : 0 - u64{selector != 12};
    result |= static_cast<u32>(byte & 0xff) << shift;
  }
  return result;
}

/// Bit 4a + 2b + c of the table is the result for those bits of the sources.
constexpr auto by_truth_table = [](u32 a, u32 b, u32 c, u32 table) {
  const auto choose = [](u32 mask, u32 set, u32 clear) { return (mask & set) | (~mask & clear); };
  const auto pair = [&](unsigned at) {
    return choose(c, 0 - (table >> (at + 1) & 1), 0 - (table >> at & 1));
  };
  return choose(a, choose(b, pair(6), pair(4)), choose(b, pair(2), pair(0)));
};

template <typename T> void add_packing_shift(Table &t, const char *name) {
  t.lanewise<u16(i32, i32, u32)>(name, [](i32 a, i32 b, u32 by) {
    return to_bits(saturated<T>(shift_right(b, by))) << 8 |
           to_bits(saturated<T>(shift_right(a, by)));
  });
}

template <typename T> void add_ordering(Table &t, const char *suffix) {
  const auto n = [&](const char *names) { return Table::typed(names, suffix); };
  using std::max, std::min;
  t.vector(n("v_min"), [](T a, T b) { return min(a, b); });
  t.vector(n("v_max"), [](T a, T b) { return max(a, b); });
  t.vector(n("v_min3"), [](T a, T b, T c) { return min(min(a, b), c); });
  t.vector(n("v_max3"), [](T a, T b, T c) { return max(max(a, b), c); });
  t.vector(n("v_med3"), [](T a, T b, T c) { return max(min(a, b), min(max(a, b), c)); });
  if constexpr (sizeof(T) == 4) {
    t.vector(n("v_minmax"), [](T a, T b, T c) { return max(min(a, b), c); });
    t.vector(n("v_maxmin"), [](T a, T b, T c) { return min(max(a, b), c); });
  }
}

template <typename T> void add_sums(Table &t, const char *suffix) {
  const auto n = [&](const char *names) { return Table::typed(names, suffix); };
  t.vector<T(T, T)>(n("v_add v_add_nc"), [](u32 a, u32 b) { return a + b; });
  t.vector<T(T, T)>(n("v_sub v_sub_nc"), [](u32 a, u32 b) { return a - b; });
  t.reversed(n("v_subrev v_subrev_nc"), n("v_sub"));
  t.vector(n("v_add/clamp v_add_nc/clamp"), [](T a, T b) { return saturated<T>(i64{a} + b); });
  t.vector(n("v_sub/clamp v_sub_nc/clamp"), [](T a, T b) { return saturated<T>(i64{a} - b); });
  t.reversed(n("v_subrev/clamp v_subrev_nc/clamp"), n("v_sub/clamp"));
  if constexpr (sizeof(T) == 2) {
    t.vector<T(T, T, T)>(n("v_mad v_mad_legacy"), [](u32 a, u32 b, u32 c) { return a * b + c; });
    t.lanewise(n("v_mad/clamp"), [](T a, T b, T c) { return saturated<T>(i64{a} * b + c); });
  }
}

template <typename T> void add_shifts(Table &t, const std::string &bits) {
  using S = std::make_signed_t<T>;
  using Count = std::conditional_t<sizeof(T) == 2, u16, u32>;
  t.vector<T(Count, T)>("v_lshlrev_b" + bits, [](u32 by, T a) { return shift_left(a, by); });
  t.vector<T(Count, T)>("v_lshrrev_b" + bits, [](u32 by, T a) { return shift_right(a, by); });
  t.vector<S(Count, S)>("v_ashrrev_i" + bits, [](u32 by, S a) { return shift_right(a, by); });
}

template <typename T> void add_logic(Table &t, const std::string &suffix) {
  t.vector<T(T)>("v_mov" + suffix, move);
  t.vector<T(T, T)>("v_and" + suffix, bit_and);
  t.vector<T(T, T)>("v_xor" + suffix, bit_xor);
  if constexpr (sizeof(T) < 8) {
    t.vector<T(T, T)>("v_or" + suffix, bit_or);
    t.vector<T(T)>("v_not" + suffix, bit_not);
    t.vector("v_cndmask" + suffix, [](T a, T b, bool second) { return second ? b : a; });
  }
}

void add_bit_rows(Table &t) {
  add_logic<u16>(t, "_b16");
  add_logic<u32>(t, "_b32");
  add_logic<u64>(t, "_b64");
  add_shifts<u16>(t, "16");
  add_shifts<u32>(t, "32");
  add_shifts<u64>(t, "64");
  t.vector<u32(u32)>("v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32", move);
  t.vector<u32(u32, u32)>("v_xnor_b32", bit_xnor);
  t.vector<u32(u32, u32, u32, u32)>("v_bitop3_b32", by_truth_table);
  t.lanewise<u16(u16, u16, u16, u32)>("v_bitop3_b16", by_truth_table);
  t.lanewise("v_prng_b32", next_random);
  t.vector("v_or3_b32", [](u32 a, u32 b, u32 c) { return a | b | c; });
  t.vector("v_xor3_b32", [](u32 a, u32 b, u32 c) { return a ^ b ^ c; });
  t.vector("v_and_or_b32", [](u32 a, u32 b, u32 c) { return (a & b) | c; });
  t.vector("v_lshl_or_b32", [](u32 a, u32 by, u32 c) { return shift_left(a, by) | c; });
  t.vector("v_bfi_b32", [](u32 mask, u32 a, u32 b) { return (mask & a) | (~mask & b); });
  t.vector("v_bfm_b32", [](u32 width, u32 offset) { return bit_mask<u32>(width, offset); });
  t.vector("v_bfe_u32", [](u32 a, u32 at, u32 width) { return bit_field(a, at, width % 32); });
  t.vector("v_bfe_i32", [](i32 a, u32 at, u32 width) { return bit_field(a, at, width % 32); });
  t.vector("v_alignbit_b32", [](u32 high, u32 low, u16 by) {
    return high << 1 << (31 - by % 32U) | low >> by % 32U;
  });
  t.lanewise("v_alignbyte_b32",
             [](u32 high, u32 low, u16 by) { return u32((u64{high} << 32 | low) >> by % 4 * 8); });
  t.lanewise("v_perm_b32", [](u32 a, u32 b, u32 c) { return permute_bytes(a, b, c); });
  t.vector("v_bcnt_u32_b32", [](u32 a, u32 sum) { return std::popcount(a) + sum; });
  t.vector("v_bfrev_b32", [](u32 a) { return __builtin_bitreverse32(a); });
  t.vector<i32(u32)>("v_ffbh_u32 v_clz_i32_u32", leading_zeros);
  t.vector<i32(u32)>("v_ffbl_b32 v_ctz_i32_b32", trailing_zeros);
  t.lanewise<i32(i32)>("v_ffbh_i32 v_cls_i32", leading_signs);
  t.vector("insert", [](u32 value, u32 old, u32 offset, u32 mask) {
    return (shift_left(value, offset) & mask) | (old & ~mask);
  });
}

void add_product_rows(Table &t) {
  t.vector("v_mul_lo_u32", multiply);
  t.vector<u16(u16, u16)>("v_mul_lo_u16", multiply);
  t.vector("v_mul_hi_u32", multiply_high);
  t.vector("v_mul_hi_i32", multiply_high_signed);
  t.vector("v_mul_u32_u24", [](u32 a, u32 b) { return low24(a) * low24(b); });
  t.vector("v_mul_i32_i24", [](u32 a, u32 b) { return u32(signed24(a) * signed24(b)); });
  t.vector("v_mul_hi_u32_u24", [](u32 a, u32 b) { return multiply_high(low24(a), low24(b)); });
  t.vector("v_mul_hi_i32_i24", [](u32 a, u32 b) { return u32(signed24(a) * signed24(b) >> 32); });
  t.vector("v_mad_u32_u24", [](u32 a, u32 b, u32 c) { return low24(a) * low24(b) + c; });
  t.vector("v_mad_i32_i24", [](u32 a, u32 b, u32 c) { return u32(signed24(a) * signed24(b)) + c; });
  t.vector("v_mad_u32_u16", [](u16 a, u16 b, u32 c) { return u32{a} * b + c; });
  t.vector("v_mad_i32_i16", [](i16 a, i16 b, u32 c) { return static_cast<u32>(a * b) + c; });
  t.vector("v_mad_u64_u32 v_mad_co_u64_u32", [](u32 a, u32 b, u64 c) {
    const u64 sum = u64{a} * b + c;
    return Flagged<u64>{sum, sum < c};
  });
  t.vector("v_mad_u64_u32/null v_mad_co_u64_u32/null",
           [](u32 a, u32 b, u64 c) { return add_halves(a * b, multiply_high(a, b), c); });
  // The flag is bit 64 of the exact sum, which is its sign.
  t.vector("v_mad_i64_i32 v_mad_co_i64_i32", [](i32 a, i32 b, i64 c) {
    const i64 product = i64{a} * b;
    return Flagged<u64>{static_cast<u64>(product) + static_cast<u64>(c), c < -product};
  });
}

} // namespace

void add_integer_rows(Table &t) {
  add_bit_rows(t);
  add_product_rows(t);
  add_sums<u16>(t, "_u16");
  add_sums<i16>(t, "_i16");
  add_sums<u32>(t, "_u32");
  add_sums<i32>(t, "_i32");
  add_ordering<u16>(t, "_u16");
  add_ordering<i16>(t, "_i16");
  add_ordering<u32>(t, "_u32");
  add_ordering<i32>(t, "_i32");

  t.vector<Flagged<u32>(u32, u32)>("v_add_co_u32", add_carrying);
  t.vector<Flagged<u32>(u32, u32)>("v_sub_co_u32", subtract_borrowing);
  t.reversed("v_subrev_co_u32", "v_sub_co_u32");
  t.vector("v_addc_co_u32 v_add_co_ci_u32", add_carrying);
  t.vector("v_subb_co_u32 v_sub_co_ci_u32", subtract_borrowing);
  t.reversed("v_subbrev_co_u32 v_subrev_co_ci_u32", "v_subb_co_u32");
  t.vector("v_add3_u32", [](u32 a, u32 b, u32 c) { return a + b + c; });
  t.vector("v_xad_u32", [](u32 a, u32 b, u32 c) { return (a ^ b) + c; });
  t.vector("v_add_lshl_u32", [](u32 a, u32 b, u32 by) { return shift_left(a + b, by); });
  t.vector("v_lshl_add_u32", [](u32 a, u32 by, u32 c) { return shift_left(a, by) + c; });
  t.vector("v_lshl_add_u64", [](u64 a, u32 by, u64 c) { return (a << by % 8) + c; });
  t.lanewise("v_lerp_u8", [](u32 a, u32 b, u32 c) {
    u32 means = 0;
    for (unsigned at = 0; at < 32; at += 8)
      means |= ((a >> at & 255) + (b >> at & 255) + (c >> at & 1)) / 2 << at;
    return means;
  });
  add_packing_shift<i8>(t, "v_ashr_pk_i8_i32");
  add_packing_shift<u8>(t, "v_ashr_pk_u8_i32");

  t.vector<i32(i16)>("v_cvt_i32_i16", move);
  t.vector<u32(u16)>("v_cvt_u32_u16", move);
  t.lanewise("v_cvt_pk_u16_u32",
             [](u32 a, u32 b) { return to_bits(saturated<u16>(b)) << 16 | saturated<u16>(a); });
  t.lanewise("v_cvt_pk_i16_i32", [](i32 a, i32 b) {
    return to_bits(saturated<i16>(b)) << 16 | to_bits(saturated<i16>(a));
  });
  t.lanewise<u16(i32)>("v_sat_pk_u8_i16", [](i32 a) {
    return saturated<u8>(a >> 16) << 8 | saturated<u8>(static_cast<i16>(a));
  });
}

} // namespace gridtest::simulator::amdgcn
