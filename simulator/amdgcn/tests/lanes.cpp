// Operations across lanes, against closed forms of the lane's number.
#include "assembly.h"

namespace {

#define TEST_ON_WAVES(suite, name) TEST(suite, name, .threads = 64)

uint32_t lane() { return __gpu_lane_id(); }
uint32_t width() { return __gpu_num_lanes(); }

/// What a lane holds. Never zero.
uint32_t value_of(uint32_t number) { return 100 + number; }

#define MOVED(control) RUN1("v_mov_b32_dpp %0, %1 " control, value_of(lane()))

TEST_ON_WAVES(Dpp, MovesWithinRows) {
  const uint32_t l = lane();
  const uint32_t row = l / 16 * 16;
  constexpr uint32_t k_quad[] = {3, 0, 0, 1};
  EXPECT_EQ(MOVED("quad_perm:[3,0,0,1]"), value_of(l - l % 4 + k_quad[l % 4]));
  EXPECT_EQ(MOVED("row_shr:3"), l % 16 < 3 ? k_old : value_of(l - 3));
  EXPECT_EQ(MOVED("row_shl:5"), l % 16 > 10 ? k_old : value_of(l + 5));
  EXPECT_EQ(MOVED("row_shr:3 bound_ctrl:1"), l % 16 < 3 ? 0 : value_of(l - 3));
  EXPECT_EQ(MOVED("row_ror:1"), value_of(row + (l + 15) % 16));
  EXPECT_EQ(MOVED("row_mirror"), value_of(row + 15 - l % 16));
  EXPECT_EQ(MOVED("row_half_mirror"), value_of(l / 8 * 8 + 7 - l % 8));
}

TEST_ON_WAVES(Dpp, WritesOnlyTheRowsAndBanksThatAreEnabled) {
  const uint32_t l = lane();
  const bool enabled = l / 16 % 2 == 1 && l / 4 % 4 >= 2;
  EXPECT_EQ(MOVED("quad_perm:[0,1,2,3] row_mask:0xa bank_mask:0xc bound_ctrl:1"),
            enabled ? value_of(l) : k_old);
}

TEST_ON_WAVES(Dpp, FeedsAnOperationWithItsModifiers) {
  const auto own = static_cast<float>(lane());
  EXPECT_EQ(RUN2("v_add_f32_dpp %0, -%1, |%2| row_shr:2", own, -own),
            lane() % 16 < 2 ? k_old : bits(2.0F));
}

TEST_ON_WAVES(Dpp, TreatsAnInactiveSourceAsMissing) {
  const uint32_t l = lane();
  if (l % 4 == 1)
    return;
  EXPECT_EQ(MOVED("quad_perm:[1,0,3,2]"), l % 4 == 0 ? k_old : value_of(l ^ 1));
  EXPECT_EQ(MOVED("quad_perm:[1,0,3,2] bound_ctrl:1"), l % 4 == 0 ? 0 : value_of(l ^ 1));
}

#ifdef __GFX9__

TEST_ON_WAVES(Dpp, MovesAcrossRows) {
  const uint32_t l = lane();
  EXPECT_EQ(MOVED("wave_shr:1"), l == 0 ? k_old : value_of(l - 1));
  EXPECT_EQ(MOVED("wave_shl:1"), l == 63 ? k_old : value_of(l + 1));
  EXPECT_EQ(MOVED("wave_ror:1"), value_of((l + 63) % 64));
  EXPECT_EQ(MOVED("wave_rol:1"), value_of((l + 1) % 64));
  EXPECT_EQ(MOVED("row_bcast:15 row_mask:0xa"), l / 16 % 2 == 0 ? k_old : value_of(l - l % 16 - 1));
  EXPECT_EQ(MOVED("row_bcast:31 row_mask:0xc"), l < 32 ? k_old : value_of(31));
  EXPECT_EQ(MOVED("row_newbcast:6"), value_of(l - l % 16 + 6));
}

#else

TEST_ON_WAVES(Dpp, HasTheNewerPatterns) {
  const uint32_t l = lane();
  EXPECT_EQ(MOVED("row_share:6"), value_of(l - l % 16 + 6));
  EXPECT_EQ(MOVED("row_xmask:9"), value_of(l ^ 9));
  EXPECT_EQ(MOVED("dpp8:[2,3,4,5,6,7,0,1]"), value_of(l - l % 8 + (l + 2) % 8));
}

/// Lanes 1, 5, 9... are switched off for the one instruction.
#define WITH_GAPS(text)                                                                            \
  RUN1("s_mov_b32 s20, exec_lo\ns_mov_b32 exec_lo, 0xdddddddd\ns_nop 7\n" text                     \
       "\ns_nop 7\ns_mov_b32 exec_lo, s20",                                                        \
       value_of(lane()))

TEST_ON_WAVES(Dpp, FetchesFromInactiveLanesIfTold) {
  const bool is_off = lane() < 32 && lane() % 4 == 1;
  EXPECT_EQ(WITH_GAPS("v_mov_b32_dpp %0, %1 row_xmask:1 fi:1"),
            is_off ? k_old : value_of(lane() ^ 1));
}

TEST_ON_WAVES(Permlane, GathersFromTheSameOrTheOtherRow) {
  const uint32_t l = lane();
  const uint32_t own = value_of(l);
  const uint32_t next = l - l % 16 + (l + 1) % 16;
  EXPECT_EQ(__builtin_amdgcn_permlane16(0, own, 0x87654321, 0x0fedcba9, false, false),
            value_of(next));
  EXPECT_EQ(__builtin_amdgcn_permlanex16(0, own, 0x87654321, 0x0fedcba9, false, false),
            value_of(next ^ 16));
#ifdef WIDE_WAVES
  EXPECT_EQ(__builtin_amdgcn_permlane64(own), value_of(l ^ 32));
#endif
}

#endif

/// The lanes among which a permute moves values.
#ifdef __GFX9__
constexpr uint32_t k_span = 64;
#else
constexpr uint32_t k_span = 32;
#endif

TEST_ON_WAVES(Permute, PullsAndPushes) {
  const uint32_t l = lane();
  const uint32_t first = l - l % k_span;
  EXPECT_EQ(RUN2("ds_bpermute_b32 %0, %1, %2 offset:8", l * 12, value_of(l)),
            value_of(first + (l * 3 + 2) % k_span));
  EXPECT_EQ(RUN2("ds_permute_b32 %0, %1, %2", (l + 5) * 4, value_of(l)),
            value_of(first + (l - 5) % k_span));
  // Two lanes send to each even one, and the higher wins.
  EXPECT_EQ(RUN2("ds_permute_b32 %0, %1, %2", l / 2 * 8, value_of(l)),
            l % 2 == 0 ? value_of(l + 1) : 0);
}

TEST_ON_WAVES(Permute, ReadsZeroFromAnInactiveLane) {
  if (lane() % 2 != 0)
    return;
  // --check uninit would report the value's use, but does not follow it through v_readlane.
  const unsigned pulled = RUN2("ds_bpermute_b32 %0, %1, %2", (lane() + 1) * 4, value_of(lane()));
  EXPECT_EQ(__builtin_amdgcn_readlane(pulled, 0) | __builtin_amdgcn_readlane(pulled, 30), 0U);
}

TEST_ON_WAVES(Swizzle, FollowsItsPattern) {
#define SWIZZLED(pattern) RUN1("ds_swizzle_b32 %0, %1 offset:swizzle(" pattern ")", value_of(l))
  const uint32_t l = lane();
  EXPECT_EQ(SWIZZLED("QUAD_PERM,3,2,1,0"), value_of(l ^ 3));
  EXPECT_EQ(SWIZZLED("SWAP,8"), value_of(l ^ 8));
  EXPECT_EQ(SWIZZLED("REVERSE,16"), value_of(l ^ 15));
  EXPECT_EQ(SWIZZLED("BROADCAST,8,5"), value_of(l - l % 8 + 5));
  EXPECT_EQ(SWIZZLED("BITMASK_PERM,\"01pi0\""), value_of((l & 32) | 8 | (l & 4) | (~l & 2)));
}

TEST_ON_WAVES(SingleLanes, AreReadAndWrittenWhateverExecIs) {
  const uint32_t own = opaque(value_of(lane()));
  EXPECT_EQ(static_cast<uint32_t>(__builtin_amdgcn_readlane(own, 17)), value_of(17));
  EXPECT_EQ(RUN1("v_writelane_b32 %0, 7, 9", 0), lane() == 9 ? 7 : k_old);
  if (lane() > 20)
    EXPECT_EQ(RUN1("v_readfirstlane_b32 s20, %1\ns_nop 7\nv_mov_b32 %0, s20", own), value_of(21));
}

TEST_ON_WAVES(Ballot, HasABitForEachActiveLaneThatAgrees) {
  const uint64_t all = ~uint64_t{0} >> (64 - width());
  EXPECT_EQ(__builtin_amdgcn_ballot_w64(lane() % 2 == 1), 0xaaaaaaaaaaaaaaaa & all);
  if (lane() % 4 < 2) {
    const uint64_t ballot = __builtin_amdgcn_ballot_w64(opaque(lane()) % 2 == 1);
    EXPECT_EQ(ballot, 0x2222222222222222 & all);
    EXPECT_EQ(__builtin_amdgcn_mbcnt_hi(ballot >> 32, __builtin_amdgcn_mbcnt_lo(ballot, 10)),
              10 + (lane() + 2) / 4);
  }
}

TEST_ON_WAVES(Registers, AreIndexedAtRunTime) {
  using Vector [[clang::ext_vector_type(16)]] = uint32_t;
  Vector elements;
  for (uint32_t i = 0; i < 16; ++i)
    elements[i] = opaque(i * i + lane());
  elements[opaque(lane() % 16)] = 1;
  const uint32_t other = opaque(lane() * 7 % 16);
  EXPECT_EQ(elements[other], other == lane() % 16 ? 1 : other * other + lane());
}

TEST(Scratch, TakesAnyAlignmentInEveryLane, .threads = 70) {
  struct [[gnu::packed]] Odd {
    uint64_t value;
  };
  unsigned char bytes[32];
  for (uint32_t i = 0; i < 32; ++i)
    bytes[opaque(i)] = i;
  const uint32_t at = opaque(lane() % 8);
  EXPECT_EQ(reinterpret_cast<volatile Odd *>(bytes + at)->value,
            0x0706050403020100 + at * 0x0101010101010101ULL);
  reinterpret_cast<volatile Odd *>(bytes + at)->value = 0xf7f6f5f4f3f2f1f0;
  EXPECT_EQ(bytes[opaque(at + 7)], 0xf7);
  EXPECT_EQ(bytes[opaque(at + 8)], at + 8);
}

} // namespace
