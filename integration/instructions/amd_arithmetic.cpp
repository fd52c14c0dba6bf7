// Narrow floats, dot products and other arithmetic that only some processors have. The expected
// values are worked out from the ISA manuals.
#include "../../simulator/amdgcn/tests/assembly.h"

#include <gridtest/gridtest.h>

namespace {

template <typename T, int k_count> using Vector = T __attribute__((ext_vector_type(k_count)));

template <typename T> uint32_t word(T value) { return __builtin_bit_cast(uint32_t, value); }
template <typename T> T as(uint32_t pattern) { return __builtin_bit_cast(T, opaque(pattern)); }

} // namespace

/// The 53-bit pieces of 2/pi add up to it. For a large number they start where its product with the
/// earlier bits is a whole number of turns.
TEST(Trigonometry, GivesPiecesOfTwoOverPi) {
  EXPECT_EQ(__builtin_amdgcn_trig_preop(opaque(1.0), 0), 0x1.45f306dc9c882p-1);
  EXPECT_EQ(__builtin_amdgcn_trig_preop(opaque(1.0), 1), 0x1.4a7f09d5f47d4p-54);
  EXPECT_EQ(__builtin_amdgcn_trig_preop(opaque(0x1p107), 0), 0x1.4a7f09d5f47d4p-54);
  EXPECT_EQ(__builtin_amdgcn_trig_preop(opaque(0x1p1000), 0), 0x1.516ba93dd63f5p-819);
}

TEST(Pack, Normalises) {
  EXPECT_EQ(word(__builtin_amdgcn_cvt_pknorm_i16(opaque(-2.F), 0.25F)), 0x20008001U);
  EXPECT_EQ(word(__builtin_amdgcn_cvt_pknorm_u16(opaque(-1.F), 0.75F)), 0xbfff0000U);
  EXPECT_EQ(__builtin_amdgcn_cvt_pk_u8_f32(opaque(300.F), 1, 0x11223344), 0x1122ff44U);
  EXPECT_EQ(__builtin_amdgcn_cvt_off_f32_i4(opaque(0x19)), -0.4375F);
}

TEST(Bytes, DistancesAndMeans) {
  EXPECT_EQ(__builtin_amdgcn_sad_hi_u8(opaque(0x0509), 0x0704, 1), 0x70001U);
  EXPECT_EQ(__builtin_amdgcn_msad_u8(opaque(0x05090203), 0x07000102, 1), 5U);
  EXPECT_EQ(__builtin_amdgcn_lerp(opaque(0xff010203), 0xff020304, 0x00010001), 0xff020204U);
  EXPECT_EQ(RUN1("s_quadmask_b32 s20, 0x10200\nv_mov_b32 %0, s20", 0), 0x14U);
  EXPECT_EQ(RUN1("s_bitreplicate_b64_b32 s[20:21], 0x50000\nv_mov_b32 %0, s21", 0), 0x33U);
}

TEST(Dot, NegatesHalves) {
  EXPECT_EQ(RUN3("v_dot2_f32_f16 %0, %1, %2, %3 neg_lo:[1,0,1] neg_hi:[0,0,0]", halves(2, 3),
                 halves(5, 7), 100.F),
            bits(-89.F));
}

#ifdef __gfx90a__
TEST(Mad, RoundsTheProduct) {
  EXPECT_EQ(RUN2("v_mad_f32 %0, %1, %1, %2", 1 + 0x1p-12F, -1.F), bits(0x1p-11F));
}
#endif

#if defined(__GFX11__) || defined(__GFX12__)
TEST(Dot, OfMixedSignsAndSixteenBitFloats) {
  EXPECT_EQ(__builtin_amdgcn_sudot4(true, opaque(0xfe), false, 0xff, 1000, false), 490);
  EXPECT_EQ(__builtin_amdgcn_sudot4(false, opaque(0xfe), true, 0xff, 1000, false), 746);
  EXPECT_EQ(__builtin_amdgcn_sudot8(false, opaque(0xf0), false, 0xf0, INT32_MAX, true), INT32_MAX);
  const auto a = as<Vector<short, 2>>(0x3f804000), b = as<Vector<short, 2>>(0x40804040);
  EXPECT_EQ(__builtin_amdgcn_fdot2_f32_bf16(a, b, 1, false), 11);
  EXPECT_EQ(__builtin_amdgcn_fdot2_bf16_bf16(a, b, opaque(0x3f80)), 0x4130);
  EXPECT_EQ(static_cast<float>(__builtin_amdgcn_fdot2_f16_f16(
                as<Vector<_Float16, 2>>(halves(2, 1)), as<Vector<_Float16, 2>>(halves(3, 4)), 1)),
            11);
  EXPECT_EQ(RUN2("v_cvt_pk_i16_f32 %0, %1, %2", 7.F, -2.F), 0xfffe0007U);
}
#endif

#ifdef __GFX11__
TEST(Encoding, IgnoresFieldsThatItDoesNotUse) {
  unsigned sum = 0;
  // v_dual_mov_b32 v4, 3 :: v_dual_mov_b32 v5, 7, with 2 as the first's second source.
  asm volatile(".long 0xca100483, 0x04040087\nv_add_nc_u32 %0, v4, v5" : "=v"(sum) : : "v4", "v5");
  EXPECT_EQ(sum, 10U);
}
#endif

#if defined(__gfx942__) || defined(__gfx950__) || defined(__GFX12__)

#ifdef __gfx942__
// Its formats have a bias that is larger by one, no -0 and no infinity.
constexpr uint32_t k_fp8_bias = 0x08, k_bf8_bias = 0x04, k_too_large = 0x8080;
#else
constexpr uint32_t k_fp8_bias = 0, k_bf8_bias = 0, k_too_large = 0x7c7f;
#endif

TEST(EightBits, WidensAnyByte) {
  const int bytes = opaque(0xc4403c38 + 0x01010101 * k_fp8_bias); // 1, 1.5, 2 and -3
  EXPECT_EQ(__builtin_amdgcn_cvt_f32_fp8(bytes, 0), 1);
  EXPECT_EQ(__builtin_amdgcn_cvt_f32_fp8(bytes, 1), 1.5);
  EXPECT_EQ(__builtin_amdgcn_cvt_f32_fp8(bytes, 2), 2);
  EXPECT_EQ(__builtin_amdgcn_cvt_f32_fp8(bytes, 3), -3);
  const auto high = __builtin_amdgcn_cvt_pk_f32_fp8(bytes, true);
  EXPECT_EQ(10 * high[0] + high[1], 17);
  const auto low = __builtin_amdgcn_cvt_pk_f32_bf8(opaque(0xc23c + 0x0101 * k_bf8_bias), false);
  EXPECT_EQ(10 * low[0] + low[1], 7);
}

TEST(EightBits, NarrowsToEvenAndKeepsTheRest) {
  EXPECT_EQ(word(__builtin_amdgcn_cvt_pk_fp8_f32(opaque(1.0625F), -opaque(1.1875F), k_old, false)),
            0xa1b2ba38 + 0x0101 * k_fp8_bias);
  EXPECT_EQ(word(__builtin_amdgcn_cvt_pk_bf8_f32(opaque(1.F), 3, k_old, true)),
            0x423cc3d4 + 0x01010000 * k_bf8_bias);
  EXPECT_EQ((word(__builtin_amdgcn_cvt_pk_fp8_f32(opaque(1e6F), 0, 0, false)) & 0xff) |
                (word(__builtin_amdgcn_cvt_pk_bf8_f32(0, opaque(1e6F), 0, false)) & 0xff00),
            k_too_large);
}

/// The seeds are those on which every reading of the manual agrees.
TEST(EightBits, RoundsByTheSeed) {
  EXPECT_EQ(word(__builtin_amdgcn_cvt_sr_fp8_f32(opaque(1.03125F), 0, k_old, 1)),
            0xa1b238d4 + (k_fp8_bias << 8));
  EXPECT_EQ(word(__builtin_amdgcn_cvt_sr_fp8_f32(opaque(1.03125F), -1, k_old, 2)),
            0xa139c3d4 + (k_fp8_bias << 16));
}

#endif

#ifdef __gfx950__

TEST(Scaled, DividesOnTheWayDownAndMultipliesOnTheWayUp) {
  const auto old = as<Vector<short, 2>>(k_old);
  // Only the scale's exponent counts.
  EXPECT_EQ(word(__builtin_amdgcn_cvt_scalef32_pk_fp8_f32(old, opaque(4.F), -12, 5, true)),
            0xc438c3d4);
  EXPECT_EQ(word(__builtin_amdgcn_cvt_scalef32_pk_bf8_f16(
                old, as<Vector<_Float16, 2>>(halves(2, 6)), 2, false)),
            0xa1b2423c);
  EXPECT_EQ(__builtin_amdgcn_cvt_scalef32_f32_fp8(opaque(0xc4403c38), 4, 1), 6);
  EXPECT_EQ(__builtin_amdgcn_cvt_scalef32_f32_fp8(opaque(0xc4403c38), 4, 2), 8);
  EXPECT_EQ(word(__builtin_amdgcn_cvt_scalef32_pk_f16_fp8(opaque(0xc4403c38), 0.5, true)),
            halves(1, -1.5));
  EXPECT_EQ(__builtin_amdgcn_cvt_scalef32_pk_fp4_f32(k_old, opaque(3.F), -100, 2, 1), 0xa1b2f3d4);
  EXPECT_EQ(__builtin_amdgcn_cvt_scalef32_pk_fp4_f32(k_old, opaque(3.F), -100, 2, 2), 0xa1f3c3d4);
  const auto pair = __builtin_amdgcn_cvt_scalef32_pk_f32_fp4(opaque(0x00f30000), 2, 2);
  EXPECT_EQ(10 * pair[0] + pair[1], 18);
}

TEST(Scaled, PacksSixBitsAcrossRegisters) {
  Vector<float, 16> even, odd;
  for (int index = 0; index < 16; ++index) {
    even[index] = opaque(static_cast<float>(index) / 4);
    odd[index] = -even[index] - 0.25F;
  }
  const auto packed = __builtin_amdgcn_cvt_scalef32_2xpk16_fp6_f32(even, odd, 2);
  EXPECT_EQ(packed[0] & 0xffffff, 0x21U << 6 | 0x01U << 12 | 0x22U << 18);
  const auto widened = __builtin_amdgcn_cvt_scalef32_pk32_f32_fp6(packed, 2);
  for (int index = 0; index < 32; ++index)
    EXPECT_EQ(+widened[index], +(index % 2 == 0 ? even : odd)[index / 2]);
}

TEST(Bits, TruthTablesShiftsAndRandomNumbers) {
  EXPECT_EQ(__builtin_amdgcn_bitop3_b32(opaque(0xf0), 0xcc, opaque(0xaa), 0x96) & 0xff, 0x96);
  EXPECT_EQ(__builtin_amdgcn_bitop3_b32(opaque(0xf0), 0xcc, opaque(0xaa), 0x1d) & 0xff, 0x1d);
  EXPECT_EQ(__builtin_amdgcn_ashr_pk_i8_i32(opaque(-8), 4000, 2), 0x7ffe);
  EXPECT_EQ(__builtin_amdgcn_prng_b32(opaque(0x80000001)), 199U);
  EXPECT_EQ(RUN2("v_cvt_pk_bf16_f32 %0, %1, -%2", 1 + 0x3p-8F, 2.F), 0xc0003f82);
}

TEST(Lanes, SwapRows, .threads = 64) {
  const unsigned lane = __gpu_lane_id();
  const auto rows = __builtin_amdgcn_permlane16_swap(lane, 100 + lane, false, false);
  EXPECT_EQ(+rows[0], lane / 16 % 2 != 0 ? 84 + lane : lane);
  EXPECT_EQ(+rows[1], lane / 16 % 2 != 0 ? 100 + lane : 16 + lane);
  const auto sides = __builtin_amdgcn_permlane32_swap(lane, 100 + lane, false, false);
  EXPECT_EQ(1000 * sides[0] + sides[1], lane < 32 ? 1001 * lane + 32 : 1001 * lane + 68100);
}

#endif

#if defined(__gfx950__) || defined(__GFX12__)
TEST(Minimum, LetsAnyNanWin) {
  EXPECT_TRUE(__builtin_isnan(__builtin_elementwise_minimum(opaque(__builtin_nanf("")), 1.F)));
  EXPECT_EQ(bits(__builtin_elementwise_maximum(opaque(-0.F), opaque(0.F))), 0U);
}
#endif

#ifdef __GFX12__

TEST(Scalars, AreFloatsToo, .threads = 33) {
#define SCALAR(text) RUN1("s_mov_b32 s21, 0x40400000\n" text "\ns_wait_alu 0\nv_mov_b32 %0, s20", 0)
  EXPECT_EQ(SCALAR("s_mul_f32 s20, s21, 0.5"), bits(1.5F));
  EXPECT_EQ(SCALAR("s_mov_b32 s20, 1.0\ns_fmac_f32 s20, s21, s21"), bits(10.F));
  EXPECT_EQ(SCALAR("s_cvt_f16_f32 s20, s21"), halves(3, 0));
  EXPECT_EQ(SCALAR("s_cvt_hi_f32_f16 s20, s21"), bits(2.125F));
  EXPECT_EQ(SCALAR("s_cmp_gt_f32 s21, 2.0\ns_cselect_b32 s20, 5, 6"), 5U);
  EXPECT_EQ(SCALAR("s_cmp_gt_f32 s21, 4.0\ns_cselect_b32 s20, 5, 6"), 6U);
  EXPECT_EQ(SCALAR("v_s_rcp_f32 s20, -4.0"), bits(-0.25F));
}

TEST(Lanes, ChooseForThemselves, .threads = 32) {
  const unsigned lane = __gpu_lane_id();
  EXPECT_EQ(__builtin_amdgcn_permlanex16_var(0, lane, 3 * lane, false, false),
            (lane / 16 * 16 ^ 16) + 3 * lane % 16);
  EXPECT_EQ(__builtin_amdgcn_dot4_f32_fp8_bf8(opaque(0xc438), 0x423c, 20), 12);
}

#endif
