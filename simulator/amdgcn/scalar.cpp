// The scalar unit's arithmetic.
#include "simulator/amdgcn/meanings.h"
#include "simulator/amdgcn/translation.h"

#include <cstring>

namespace gridtest::simulator::amdgcn {
namespace {

using namespace meaning;

constexpr auto and_not1 = [](auto a, auto c) { return a & ~c; };
using AndNot = std::remove_const_t<decltype(and_not1)>;

/// Which EXEC an instruction that changes it writes to another register.
enum class Kept : u8 { Old, New, Nothing };

/// Gives EXEC `Meaning` of the two sources.
template <typename T, typename Meaning, Kept k_kept>
const Step *combine_exec(Wave &wave, const Step &step, unsigned /*lane*/) {
  const auto second = static_cast<T>(wave.read64(step.source[1], 0));
  const T next = Meaning{}(static_cast<T>(wave.read64(step.source[0], 0)), second);
  if constexpr (k_kept != Kept::Nothing)
    wave.write64(step.result, 0, k_kept == Kept::Old ? second : next);
  std::memcpy(&wave.words[k_exec], &next, sizeof next);
  wave.words[k_scc] = next != 0;
  wave.account(step);
  wave.set_active_lanes(next);
  return &step + 1;
}

template <typename T, typename Meaning, Kept k_kept> void translate_exec_change(Translation &x) {
  if (x.mode.lanes() != k_width<T>)
    x.refuse("a mask of another width than the wave's");
  const bool has_second = x.statement.operands.size() > 2;
  const bool narrows_by_second = has_second && x.statement.operands[1].starts_with("exec");
  x.track_decision(x.source(narrows_by_second ? 2 : 1, type_of<T>()), false);
  x.emit(chained<combine_exec<T, Meaning, k_kept>>, x.target(0),
         {x.source(1, type_of<T>()), has_second ? x.source(2, type_of<T>()) : x.lane_mask(k_exec)});
  x.counts_instructions();
}

template <typename T, Kept k_kept = Kept::Old, typename Meaning>
void add_exec_row(Table &t, const std::string &names, Meaning) {
  t.special(Table::typed(names, sizeof(T) == 8 ? "_b64" : "_b32"),
            translate_exec_change<T, Meaning, k_kept>);
}

template <typename T, typename Meaning> void add_logic(Table &t, const char *names, Meaning f) {
  t.scalar<Tested<T>(T, T)>(Table::typed(names, sizeof(T) == 8 ? "_b64" : "_b32"), f);
  add_exec_row<T>(t, Table::typed(names, "_saveexec"), f);
  add_exec_row<T, Kept::Nothing>(t, Table::typed(names, "_into_exec"), f);
}

template <typename T> void add_bit_rows(Table &t, const std::string &bits) {
  using S = std::make_signed_t<T>;
  const auto b = [&](const char *names) { return Table::typed(names, "_b" + bits); };
  constexpr auto and_not0 = [](T a, T c) { return ~a & c; };

  add_logic<T>(t, "s_and", bit_and);
  add_logic<T>(t, "s_or", bit_or);
  add_logic<T>(t, "s_xor", bit_xor);
  add_logic<T>(t, "s_xnor", bit_xnor);
  add_logic<T>(t, "s_nand", [](T a, T c) { return ~(a & c); });
  add_logic<T>(t, "s_nor", [](T a, T c) { return ~(a | c); });
  add_logic<T>(t, "s_andn2 s_and_not1", and_not1);
  add_logic<T>(t, "s_orn2 s_or_not1", [](T a, T c) { return a | ~c; });
  add_exec_row<T>(t, "s_andn1_saveexec s_and_not0_saveexec", and_not0);
  add_exec_row<T>(t, "s_orn1_saveexec s_or_not0_saveexec", [](T a, T c) { return ~a | c; });
  add_exec_row<T, Kept::New>(t, "s_andn1_wrexec s_and_not0_wrexec", and_not0);
  add_exec_row<T, Kept::New>(t, "s_andn2_wrexec s_and_not1_wrexec", and_not1);

  t.scalar<T(T)>(b("s_mov"), move);
  t.scalar(b("s_cmov"), [](T a, bool scc, T old) { return scc ? a : old; });
  t.scalar(b("s_cselect"), [](T a, T c, bool scc) { return scc ? a : c; });
  t.scalar<Tested<T>(T)>(b("s_not"), bit_not);
  t.scalar<T(T)>(b("s_brev"), reverse_bits);
  t.scalar<Tested<T>(T, u32)>(b("s_lshl"), shift_left);
  t.scalar<Tested<T>(T, u32)>(b("s_lshr"), shift_right);
  t.scalar<Tested<S>(S, u32)>("s_ashr_i" + bits, shift_right);
  t.scalar(b("s_bfm"), [](u32 width, u32 offset) { return bit_mask<T>(width, offset); });
  constexpr auto field = [](auto a, u32 at) { return bit_field(a, at, at >> 16 & 127); };
  t.scalar<Tested<T>(T, u32)>("s_bfe_u" + bits, field);
  t.scalar<Tested<S>(S, u32)>("s_bfe_i" + bits, field);
  t.scalar(b("s_bitset0"), [](u32 bit, T old) { return old & ~shift_left(T{1}, bit); });
  t.scalar(b("s_bitset1"), [](u32 bit, T old) { return old | shift_left(T{1}, bit); });
  t.scalar(b("s_bitcmp0"), [](T a, u32 bit) { return (shift_right(a, bit) & 1) == 0; });
  t.scalar(b("s_bitcmp1"), [](T a, u32 bit) { return (shift_right(a, bit) & 1) != 0; });
  t.scalar(b("s_bcnt0_i32"), [](T a) { return Tested<i32>(std::popcount(~a)); });
  t.scalar(b("s_bcnt1_i32"), [](T a) { return Tested<i32>(std::popcount(a)); });
  t.scalar(b("s_ff0_i32"), [](T a) { return trailing_zeros(~a); });
  t.scalar<i32(T)>(b("s_ff1_i32 s_ctz_i32"), trailing_zeros);
  t.scalar<i32(T)>(b("s_flbit_i32") + " s_clz_i32_u" + bits, leading_zeros);
  t.scalar(b("s_quadmask"), [](T a) {
    T quads = 0;
    for (unsigned quad = 0; quad < k_width<T> / 4; ++quad)
      quads |= T{(a >> 4 * quad & 15) != 0} << quad;
    return Tested<T>(quads);
  });
  t.scalar(b("s_wqm"),
           [](T a) { return Tested<T>(((a | a >> 1 | a >> 2 | a >> 3) & ~T{0} / 15) * 15); });
}

template <unsigned k_shift> void add_scaled_sum(Table &t) {
  t.scalar("s_lshl" + std::to_string(k_shift) + "_add_u32", [](u32 a, u32 b) {
    const u64 sum = (u64{a} << k_shift) + b;
    return Flagged<u32>{static_cast<u32>(sum), sum >> 32 != 0};
  });
}

Flagged<i32> with_overflow(i64 exact) {
  return {static_cast<i32>(exact), exact != static_cast<i32>(exact)};
}

Tested<u32> magnitude(u32 a) { return Tested<u32>(static_cast<i32>(a) < 0 ? 0 - a : a); }

} // namespace

const Handler k_drop_lanes[2] = {chained<combine_exec<u32, AndNot, Kept::Nothing>>,
                                 chained<combine_exec<u64, AndNot, Kept::Nothing>>};

void add_scalar_rows(Table &t) {
  add_bit_rows<u32>(t, "32");
  add_bit_rows<u64>(t, "64");
  t.scalar<i32(i32)>("s_flbit_i32 s_cls_i32", leading_signs);
  t.scalar<i32(i64)>("s_flbit_i32_i64 s_cls_i32_i64", leading_signs);

  t.scalar("s_bitreplicate_b64_b32", [](u32 a) {
    u64 doubled = 0;
    for (const unsigned bit : each_lane(a))
      doubled |= u64{3} << 2 * bit;
    return doubled;
  });

  t.scalar<i32(i32)>("s_movk_i32", move);
  t.scalar("s_cmovk_i32", [](i32 a, bool scc, i32 old) { return scc ? a : old; });
  t.scalar("s_sext_i32_i8", [](u32 a) { return i32{static_cast<i8>(a)}; });
  t.scalar("s_sext_i32_i16", [](u32 a) { return i32{static_cast<i16>(a)}; });
  t.scalar("s_pack_ll_b32_b16", [](u32 a, u32 b) { return b << 16 | (a & 0xffff); });
  t.scalar("s_pack_lh_b32_b16", [](u32 a, u32 b) { return (b & 0xffff0000) | (a & 0xffff); });
  t.scalar("s_pack_hl_b32_b16", [](u32 a, u32 b) { return b << 16 | a >> 16; });
  t.scalar("s_pack_hh_b32_b16", [](u32 a, u32 b) { return (b & 0xffff0000) | a >> 16; });

  t.scalar<Flagged<u32>(u32, u32)>("s_add_u32 s_add_co_u32", add_carrying);
  t.scalar("s_addc_u32 s_add_co_ci_u32", add_carrying);
  t.scalar<Flagged<u32>(u32, u32)>("s_sub_u32 s_sub_co_u32", subtract_borrowing);
  t.scalar("s_subb_u32 s_sub_co_ci_u32", subtract_borrowing);
  t.scalar("s_add_i32 s_addk_i32 s_add_co_i32 s_addk_co_i32",
           [](i32 a, i32 b) { return with_overflow(i64{a} + b); });
  t.scalar("s_sub_i32 s_sub_co_i32", [](i32 a, i32 b) { return with_overflow(i64{a} - b); });
  t.scalar("s_add_nc_u64", [](u64 a, u64 b) { return a + b; });
  t.scalar("s_sub_nc_u64", [](u64 a, u64 b) { return a - b; });
  t.scalar("s_mul_u64", [](u64 a, u64 b) { return a * b; });
  add_scaled_sum<1>(t);
  add_scaled_sum<2>(t);
  add_scaled_sum<3>(t);
  add_scaled_sum<4>(t);
  t.scalar<i32(i32, i32)>("s_mul_i32 s_mulk_i32", multiply);
  t.scalar("s_mul_hi_u32", multiply_high);
  t.scalar("s_mul_hi_i32", multiply_high_signed);
  t.scalar("s_abs_i32", [](u32 a) { return magnitude(a); });
  t.scalar("s_absdiff_i32", [](u32 a, u32 b) { return magnitude(a - b); });

  constexpr auto least = []<typename T>(T a, T b) { return Flagged<T>{std::min(a, b), a < b}; };
  constexpr auto most = []<typename T>(T a, T b) { return Flagged<T>{std::max(a, b), a > b}; };
  t.scalar<Flagged<i32>(i32, i32)>("s_min_i32", least);
  t.scalar<Flagged<u32>(u32, u32)>("s_min_u32", least);
  t.scalar<Flagged<i32>(i32, i32)>("s_max_i32", most);
  t.scalar<Flagged<u32>(u32, u32)>("s_max_u32", most);
}

// SCC is never written out. A source that the text lacks besides is the destination's old value.
void translate_scalar(Translation &x) {
  // Every divergent branch and loop writes EXEC, so that takes one step rather than two.
  if (x.statement.operands[0] == (x.mode.lanes() == 64 ? "exec" : "exec_lo")) {
    std::string name(x.statement.mnemonic);
    if (const Row *fused = Table::find(name.insert(name.rfind('_'), "_into_exec")))
      return fused->translate(x);
  }
  const Row &row = *Table::find(x.statement.mnemonic);
  const bool has_short_constant = x.statement.mnemonic.find("k_") != std::string_view::npos &&
                                  !x.statement.mnemonic.starts_with("s_pack");
  const Location scc = Location::of_scalar(k_scc, false);
  size_t next = row.result.kind == Type::None ? 0 : 1;
  Location sources[4];
  for (unsigned i = 0; i < row.source_count; ++i) {
    const Type type = row.sources[i];
    if (type.kind == Type::Flag) {
      sources[i] = scc;
      continue;
    }
    sources[i] = x.source(next < x.statement.operands.size() ? next++ : 0, type);
    if (has_short_constant && type.kind == Type::Signed)
      sources[i].constant[0] = static_cast<i16>(sources[i].constant[0]);
  }
  x.emit(row, row.result.kind == Type::None ? Location{} : x.target(0), sources);
}

} // namespace gridtest::simulator::amdgcn
