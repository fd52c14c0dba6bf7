// What is not simulated is refused by name, and no bytes upset the translator.
#include "simulator/amdgcn/disassembler.h"
#include "simulator/amdgcn/translation.h"

#include <gtest/gtest.h>

namespace gridtest::simulator::amdgcn {
namespace {

constexpr Mode k_default_mode{0x3f0};

std::string refusal(std::string_view text, Mode mode = k_default_mode) {
  return translate(text, k_processors[0], mode).refusal;
}

TEST(Refusal, NamesWhatIsLacking) {
  EXPECT_EQ(refusal("v_add_f32_e64 v0, -v1, |v2| clamp"), "");
  EXPECT_EQ(refusal("v_smfmac_f32_16x16x32_f16 v[0:3], v[4:5], v[6:9], v10"), "the instruction");
  EXPECT_EQ(refusal("image_load v0, v0, s[0:7] dmask:0x1"), "the instruction");
  EXPECT_EQ(refusal("v_mul_u32_u24_e64 v0, v1, v2 clamp"), "the modifier 'clamp'");
  EXPECT_EQ(refusal("v_cvt_i32_f32_e64 v0, v1 mul:2"), "the modifier 'mul:2'");
  EXPECT_EQ(refusal("v_add3_u32 v0, v1, v2, v3 op_sel:[1,0,0,0]"), "the modifier 'op_sel'");
  EXPECT_EQ(refusal("v_pk_add_u16 v0, v1, v2 neg_lo:[1,0]"), "the modifier 'neg_lo:[1,0]'");
  EXPECT_EQ(refusal("ds_write_b32 v0, v1 gds"), "the modifier 'gds'");
  EXPECT_EQ(refusal("s_mov_b32 s0, ttmp4"), "the operand 'ttmp4'");
  EXPECT_EQ(refusal("s_getreg_b32 s0, hwreg(HW_REG_HW_ID)"), "the register HW_REG_HW_ID");
  EXPECT_EQ(refusal("ds_swizzle_b32 v0, v1 offset:swizzle(FFT,5)"), "the pattern 'swizzle(FFT,5)'");
  EXPECT_EQ(refusal("v_add_f16_e32 v0, v1, v2", {0x3f4}), "a rounding mode other than to nearest");
}

TEST(Translation, KeepsRandomInstructionsWithinTheRegisters) {
  u64 state = 1;
  const auto random = [&] {
    state = state * 6364136223846793005 + 1442695040888963407;
    return static_cast<u32>(state >> 32);
  };
  for (const char *name : {"gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"}) {
    const Processor &processor = *find_processor(name);
    Disassembler disassembler(processor.name, processor.native_lanes);
    const Mode mode{processor.native_lanes == 32 ? Mode::k_wave32 : 0};
    unsigned accepted = 0;
    for (int round = 0; round < 20000; ++round) {
      // Reserved bits must be clear, so the second word has few bits set.
      const u32 sparse = random();
      const u32 words[] = {random(), sparse & random(), random(), random()};
      const auto decoded = disassembler.decode({reinterpret_cast<const u8 *>(words), sizeof words});
      const Translated result = translate(decoded ? decoded->text : "?", processor, mode);
      if (!result.refusal.empty())
        continue;
      ++accepted;
      for (const Step &step : result.steps)
        for (const u16 word :
             {step.result[0], step.result[1], step.source[0].word[1], step.source[1].word[1],
              step.source[2].word[1], step.source[3].word[0]})
          ASSERT_LT(word, k_first_row + k_rows * mode.lanes()) << decoded->text;
    }
    EXPECT_GT(accepted, 2500U);
  }
}

} // namespace
} // namespace gridtest::simulator::amdgcn
