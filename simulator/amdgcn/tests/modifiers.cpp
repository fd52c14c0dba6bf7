// Modifiers, constants and modes, against what the ISA manuals say.
#include "assembly.h"

namespace {

constexpr uint32_t k_quiet_nan = 0x7fc00000;
constexpr uint32_t k_signalling_nan = 0x7fa00000;
constexpr uint32_t k_denormal = 0x00400000; // Half the smallest normal number.

// Whole waves, and a last one of a single lane, which takes other paths.
#define TEST_ON_LANES(suite, name) TEST(suite, name, .threads = 65)

TEST_ON_LANES(Sources, NegateAfterAbsolute) {
  EXPECT_EQ(RUN2("v_add_f32_e64 %0, -%1, |%2|", 1.5F, -4.0F), bits(2.5F));
  EXPECT_EQ(RUN2("v_mul_f32_e64 %0, -|%1|, %2", -3.0F, 2.0F), bits(-6.0F));
  EXPECT_EQ(RUN1("v_add_f32_e64 %0, neg(1.0), %1", 4.0F), bits(3.0F));
  EXPECT_EQ(RUN1("s_mov_b32 s20, -2.0\nv_mul_f32_e64 %0, -s20, %1", 4.0F), bits(8.0F));
  EXPECT_EQ(RUN_WIDE("v_fma_f64 %0, -%1, |%2|, -|%3|", 2.0, -3.0, -1.0), bits(-7.0));
}

TEST_ON_LANES(Constants, TakeTheOperandsFormat) {
  EXPECT_EQ(RUN1("v_mov_b32 %0, 0.15915494", 0), 0x3e22f983U);
  EXPECT_EQ(RUN1("v_mov_b32 %0, -16", 0), 0xfffffff0U);
  EXPECT_EQ(RUN_WIDE("v_add_f64 %0, 0.5, %1", 1.0, 0, 0), bits(1.5));
  EXPECT_EQ(RUN_WIDE("v_lshlrev_b64 %0, 4, -2", 0, 0, 0), 0xffffffffffffffe0ULL);
  EXPECT_EQ(RUN1("s_movk_i32 s20, 0x8000\nv_mov_b32 %0, s20", 0), 0xffff8000U);
  EXPECT_EQ(RUN1("s_mov_b64 s[20:21], 0x80000000\nv_mov_b32 %0, s21", 0), 0U);
  EXPECT_EQ(RUN1("s_mov_b64 s[20:21], -1\nv_mov_b32 %0, s21", 0), ~0U);
  EXPECT_EQ(RUN1("s_mov_b64 s[20:21], 1.0\nv_mov_b32 %0, s21", 0), 0x3ff00000U);
  EXPECT_EQ(RUN_WIDE("v_floor_f64_e32 %0, 0x40250000", 0, 0, 0), bits(10.0)); // 10.5
  EXPECT_EQ(RUN2("v_fmamk_f32 %0, %1, 0x41200000, %2", 2.0F, 1.0F), bits(21.0F));
  EXPECT_EQ(RUN2("v_fmaak_f32 %0, %1, %2, 0x41200000", 2.0F, 3.0F), bits(16.0F));
}

TEST_ON_LANES(Clamp, LimitsFloatsToTheUnitInterval) {
  EXPECT_EQ(RUN2("v_add_f32_e64 %0, %1, %2 clamp", 1.5F, 1.0F), bits(1.0F));
  EXPECT_EQ(RUN2("v_add_f32_e64 %0, %1, %2 clamp", -1.5F, 1.0F), bits(0.0F));
  EXPECT_EQ(RUN2("v_add_f32_e64 %0, %1, %2 clamp", -0.5F, 0.75F), bits(0.25F));
  EXPECT_EQ(RUN2("v_add_f32_e64 %0, %1, %2 clamp", k_quiet_nan, 1.0F), bits(0.0F));
  EXPECT_EQ(RUN2(IN_MODE(0x2f0, "v_add_f32_e64 %0, %1, %2 clamp"), k_quiet_nan, 1.0F), k_quiet_nan);
  EXPECT_EQ(RUN_WIDE("v_mul_f64 %0, %1, %2 clamp", 3.0, 2.0, 0), bits(1.0));
}

TEST_ON_LANES(Clamp, SaturatesIntegers) {
  EXPECT_EQ(RUN2("v_add_u32_e64 %0, %1, %2 clamp", 0xfffffff0, 0x20), ~0U);
  EXPECT_EQ(RUN2("v_sub_u32_e64 %0, %1, %2 clamp", 1, 2), 0U);
  EXPECT_EQ(RUN2("v_subrev_u32_e64 %0, %1, %2 clamp", 1, 3), 2U);
  EXPECT_EQ(RUN2("v_pk_add_i16 %0, %1, %2 clamp", 0x80007000, 0xffff7000), 0x80007fffU);
  EXPECT_EQ(RUN2("v_pk_sub_u16 %0, %1, %2 clamp", 0x00050001, 0x00020002), 0x00030000U);
  EXPECT_EQ(RUN3("v_dot4_u32_u8 %0, %1, %2, %3 clamp", 0x0202, 0x0303, 0xfffffffe), ~0U);
}

TEST_ON_LANES(OutputMultiplier, AppliesOnlyWithoutIeeeModeAndDenormals) {
  EXPECT_EQ(RUN2(IN_MODE(0x1c0, "v_add_f32_e64 %0, %1, %2 mul:4"), 1.0F, 2.0F), bits(12.0F));
  EXPECT_EQ(RUN2(IN_MODE(0x1c0, "v_add_f32_e64 %0, %1, %2 clamp div:2"), 1.0F, 0.5F), bits(0.75F));
  EXPECT_EQ(RUN2(IN_MODE(0x1c0, "v_mul_f32_e64 %0, %1, %2 mul:2"), -1.0F, 0.0F), bits(0.0F));
#ifdef __GFX9__
  EXPECT_EQ(RUN2(IN_MODE(0x3c0, "v_add_f32_e64 %0, %1, %2 mul:2"), 1.0F, 2.0F), bits(3.0F));
  EXPECT_EQ(RUN2(IN_MODE(0x1f0, "v_add_f32_e64 %0, %1, %2 mul:2"), 1.0F, 2.0F), bits(3.0F));
#endif
}

TEST_ON_LANES(DenormalMode, FlushesSourcesAndResultsSeparately) {
#define DOUBLED(mode) RUN1(IN_MODE(mode, "v_mul_f32 %0, 2.0, %1"), k_denormal)
#define HALVED(mode) RUN1(IN_MODE(mode, "v_mul_f32 %0, -0.5, %1"), 2 * k_denormal)
  EXPECT_EQ(DOUBLED(0x3f0), 2 * k_denormal);
  EXPECT_EQ(HALVED(0x3f0), 0x80000000 | k_denormal);
  EXPECT_EQ(DOUBLED(0x3d0), 2 * k_denormal);
  EXPECT_EQ(HALVED(0x3d0), 0x80000000);
  EXPECT_EQ(DOUBLED(0x3e0), 0U);
  EXPECT_EQ(HALVED(0x3e0), 0x80000000 | k_denormal);
  EXPECT_EQ(RUN1(IN_MODE(0x3c0, "v_mov_b32 %0, %1"), k_denormal), k_denormal);
  EXPECT_EQ(RUN_WIDE(IN_MODE(0x3c0, "v_add_f64 %0, %1, %1"), 1ULL, 0, 0), 2U);
  EXPECT_EQ(RUN_WIDE(IN_MODE(0x330, "v_add_f64 %0, %1, %1"), 1ULL, 0, 0), 0U);
  EXPECT_EQ(RUN1(IN_MODE(0x330, "v_pk_add_f16 %0, %1, %1"), 0x3c000001), 0x40000000U);
}

TEST_ON_LANES(DenormalMode, IsOffForApproximations) {
  EXPECT_EQ(RUN1("v_sqrt_f32 %0, %1", k_denormal), 0U);
  EXPECT_EQ(RUN1("v_rcp_f32 %0, %1", 0x1p127F), 0U);
}

TEST_ON_LANES(RoundingMode, DirectsSums) {
  EXPECT_EQ(RUN2(IN_MODE(0x3f1, "v_add_f32 %0, %1, %2"), 1.0F, 0x1p-40F), bits(1.0F) + 1);
  EXPECT_EQ(RUN2(IN_MODE(0x3f2, "v_add_f32 %0, %1, %2"), -1.0F, -0x1p-40F), bits(-1.0F) + 1);
  EXPECT_EQ(RUN2(IN_MODE(0x3f3, "v_sub_f32 %0, %1, %2"), 1.0F, 0x1p-40F), bits(1.0F) - 1);
  EXPECT_EQ(RUN2(IN_MODE(0x3f4, "v_add_f32 %0, %1, %2"), 1.0F, 0x1p-40F), bits(1.0F));
  EXPECT_EQ(RUN_WIDE(IN_MODE(0x3f4, "v_add_f64 %0, %1, %2"), 1.0, 0x1p-80, 0), bits(1.0) + 1);
}

TEST_ON_LANES(IeeeMode, LetsASignallingNanWinAMinimum) {
  EXPECT_EQ(RUN2("v_min_f32 %0, %1, %2", k_quiet_nan, 1.0F), bits(1.0F));
  EXPECT_EQ(RUN2("v_min_f32 %0, %1, %2", k_signalling_nan, 1.0F), k_signalling_nan | k_quiet_nan);
  EXPECT_EQ(RUN2(IN_MODE(0x1f0, "v_min_f32 %0, %1, %2"), k_signalling_nan, 1.0F), bits(1.0F));
  EXPECT_EQ(RUN2("v_min_f32 %0, %1, %2", 0.0F, -0.0F), bits(-0.0F));
}

TEST_ON_LANES(Packed, SelectsAndNegatesEachHalf) {
  const uint32_t a = halves(1, 2);
  const uint32_t b = halves(10, 20);
  EXPECT_EQ(RUN2("v_pk_add_f16 %0, %1, %2", a, b), halves(11, 22));
  EXPECT_EQ(RUN2("v_pk_add_f16 %0, %1, %2 op_sel:[1,0] op_sel_hi:[0,0]", a, b), halves(12, 11));
  EXPECT_EQ(RUN2("v_pk_add_f16 %0, %1, %2 neg_lo:[1,0] neg_hi:[0,1]", a, b), halves(9, -18));
  EXPECT_EQ(RUN1("v_pk_mul_f16 %0, %1, 2.0 op_sel_hi:[1,0]", a), halves(2, 4));
  EXPECT_EQ(RUN1("v_pk_add_f16 %0, %1, 2.0", a), halves(3, 2));
  EXPECT_EQ(RUN2("v_pk_lshrrev_b16 %0, %1, %2", 0x00140001, 0x80008000), 0x08004000U);
}

TEST_ON_LANES(Mixed, WidensTheSourcesThatAreHalves) {
  const uint32_t a = halves(-3, 5);
  EXPECT_EQ(RUN3("v_fma_mix_f32 %0, %1, %2, |%3| op_sel:[1,0,0] op_sel_hi:[1,0,1]", a, 2.0F, a),
            bits(13.0F));
  EXPECT_EQ(RUN3("v_fma_mixlo_f16 %0, -%1, %2, %3 op_sel_hi:[1,0,0]", a, 2.0F, 1.0F),
            (k_old & 0xffff0000) | halves(7, 0));
  EXPECT_EQ(RUN3("v_fma_mixhi_f16 %0, %1, %2, %3 clamp", 2.0F, 2.0F, 1.0F),
            (k_old & 0xffff) | halves(0, 1));
}

TEST_ON_LANES(Bytes, ArePermutedBySelectors) {
  EXPECT_EQ(RUN3("v_perm_b32 %0, %1, %2, %3", 0x77665544, 0x33221100, 0x01070402), 0x11774422U);
  EXPECT_EQ(RUN3("v_perm_b32 %0, %1, %2, %3", 0x80000000, 0x00007f00, 0x0d0c0b08), 0xff00ff00U);
}

#ifdef __GFX9__

TEST_ON_LANES(Sdwa, SelectsPartsOfSources) {
  EXPECT_EQ(
      RUN2("v_add_u32_sdwa %0, %1, %2 src0_sel:BYTE_2 src1_sel:WORD_1", 0x00f00000, 0x80000000),
      0x80f0U);
  EXPECT_EQ(RUN2("v_add_u32_sdwa %0, sext(%1), %2 src0_sel:BYTE_1 src1_sel:DWORD", 0xf000, 1),
            0xfffffff1U);
  EXPECT_EQ(RUN1("v_cvt_f32_f16_sdwa %0, -%1 src0_sel:WORD_1", halves(1, 3)), bits(-3.0F));
  EXPECT_EQ(RUN2("v_cmp_lt_i32_sdwa vcc, sext(%1), %2 src0_sel:BYTE_3 src1_sel:BYTE_0\n"
                 "s_nop 4\nv_cndmask_b32_e64 %0, 0, 1, vcc",
                 0x80000000, 0xffffff00),
            1U);
}

TEST_ON_LANES(Sdwa, PlacesTheResult) {
  EXPECT_EQ(RUN1("v_mov_b32_sdwa %0, %1 dst_sel:BYTE_1 dst_unused:UNUSED_PAD", 0x1234), 0x3400U);
  EXPECT_EQ(RUN1("v_mov_b32_sdwa %0, %1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT", 0x84), 0xffff8400U);
  EXPECT_EQ(RUN1("v_mov_b32_sdwa %0, %1 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE", 0x51234),
            0x1234c3d4U);
}

TEST_ON_LANES(Halves, AreClearedByOldInstructionsAndKeptByNewOnes) {
  EXPECT_EQ(RUN2("v_add_u16 %0, %1, %2", 0x1ffff, 3), 2U);
  EXPECT_EQ(RUN3("v_mad_u16 %0, %1, %2, %3", 2, 3, 1), 0xa1b20007U);
  EXPECT_EQ(RUN3("v_mad_u16 %0, %1, %2, %3 op_sel:[1,0,0,1]", 0x40002, 3, 1), 0x000dc3d4U);
  EXPECT_EQ(RUN3("v_mad_legacy_u16 %0, %1, %2, %3", 2, 3, 1), 7U);
}

TEST_ON_LANES(Packed, WorksOnPairsOfFloats) {
  const auto pair = [](float low, float high) { return uint64_t{bits(high)} << 32 | bits(low); };
  EXPECT_EQ(
      RUN_WIDE("v_pk_mul_f32 %0, %1, %2 op_sel:[0,1] neg_hi:[1,0]", pair(2, 3), pair(5, 7), 0),
      pair(14, -21));
  EXPECT_EQ(RUN_WIDE("v_pk_add_f32 %0, %1, 1.0 op_sel_hi:[1,0]", pair(2, 3), 0, 0), pair(3, 4));
  EXPECT_EQ(RUN_ON(pair(2, 3), "v_pk_mov_b32 %0, %0, %0 op_sel:[1,0]", 0, 0, 0), pair(3, 2));
}

#else

TEST_ON_LANES(Halves, AreRegistersOfTheirOwn) {
  EXPECT_EQ(RUN2("v_add_nc_u16 %0.l, %1.l, %2.h", 0x1ffff, 0x30000), 0xa1b20002U);
  EXPECT_EQ(RUN2("v_mul_f16 %0.h, %1.h, %2.l", halves(1, 3), halves(2, 5)),
            (k_old & 0xffff) | halves(0, 6));
  EXPECT_EQ(RUN1("v_swap_b16 %0.l, %0.h", 0), 0xc3d4a1b2U);
}

#ifndef WIDE_WAVES
TEST_ON_LANES(DualIssue, ReadsBeforeEitherHalfWrites) {
  uint32_t first = 0;
  uint32_t second = 0;
  asm volatile("v_mov_b32 v10, 3\nv_mov_b32 v11, 40\ns_nop 7\n"
               "v_dual_mov_b32 v10, v11 :: v_dual_add_nc_u32 v11, v10, v10\ns_nop 7\n"
               "v_mov_b32 %0, v10\nv_mov_b32 %1, v11"
               : "=v"(first), "=v"(second)::"v10", "v11");
  EXPECT_EQ(first, 40U);
  EXPECT_EQ(second, 6U);
}
#endif

#endif

/// The compiler's division, which is a dozen instructions, against wider or exact arithmetic.
TEST(Division, RoundsCorrectlyOverTheWholeRange, .threads = 256) {
  uint64_t state = 0x9e3779b97f4a7c15 * (__gpu_thread_id(0) + 1);
  const auto next = [&] {
    return (state = state * 6364136223846793005 + 1442695040888963407) >> 32;
  };
  for (int round = 0; round < 64; ++round) {
    // Few digits make ties likely.
    const uint32_t digits = round % 2 == 0 ? ~0U : 0xfff80001;
    const auto a = __builtin_bit_cast(float, static_cast<uint32_t>(next()) & digits);
    const auto b = __builtin_bit_cast(float, static_cast<uint32_t>(next()) & digits);
    const auto expected = static_cast<float>(opaque(double{a}) / opaque(double{b}));
    if (!__builtin_isnan(expected))
      ASSERT_EQ(bits(a / b), bits(expected)) << bits(a) << " / " << bits(b);
  }
}

} // namespace
