// How warps and blocks run, shown with hand-written PTX that a compiler would not leave alone.
#include "simulator/tests/cuda_fixture.h"

#include <set>

namespace gridtest::simulator {
namespace {

constexpr char k_store_r2[] = "mad.wide.u32 %rd1, %r0, 4, %rd0; st.u32 [%rd1], %r2;";

CUDA_TEST(Lanes, MeetAgainThoughTheRarePathIsLaidOutLast) {
  start();
  ASSERT_EQ(
      run(kernel(std::string("mov.u32 %r3, 0; mov.u32 %r2, -1;"
                             "LOOP: setp.eq.u32 %p0, %r3, %r0; @%p0 bra RARE;"
                             "JOIN: activemask.b32 %r4; and.b32 %r2, %r2, %r4;"
                             "add.u32 %r3, %r3, 1; setp.lt.u32 %p0, %r3, 32; @%p0 bra LOOP;") +
                 k_store_r2 + "ret; RARE: add.u32 %r5, %r3, 1; bra JOIN;"),
          {.threads = 32}),
      Success);
  EXPECT_EQ(std::count(words, words + 32, ~0U), 32);
}

CUDA_TEST(Lanes, EachCanHoldASpinLockInTurn) {
  start();
  ASSERT_EQ(run(kernel("SPIN: atom.exch.b32 %r2, [lock], 1; setp.ne.u32 %p0, %r2, 0; @%p0 bra SPIN;"
                       "ld.u32 %r2, [%rd0]; add.u32 %r2, %r2, 1; st.u32 [%rd0], %r2;"
                       "st.volatile.u32 [lock], 0;",
                       ".global .u32 lock;"),
                {.blocks = 20, .threads = 70}),
            Success);
  EXPECT_EQ(words[0], 1400U);
}

CUDA_TEST(Mbarrier, CompletesAPhaseWithItsLastArrival) {
  start();
  // Each test shifts its answer into %r2. Three arrivals are expected, and after the drop two.
  const auto test = [](const std::string &how, const std::string &phase) {
    return "mbarrier.test_wait" + how + ".shared.b64 %p0, [gate], " + phase +
           "; selp.u32 %r3, 1, 0, %p0; mad.lo.u32 %r2, %r2, 16, %r3;";
  };
  const std::string arrive = "mbarrier.arrive.shared.b64 _, [gate];";
  ASSERT_EQ(
      run(kernel("mov.u32 %r2, 0; mbarrier.init.shared.b64 [gate], 3;" + test(".parity", "1") +
                     "mbarrier.arrive.noComplete.shared.b64 %rd2, [gate], 2;" + test("", "%rd2") +
                     "mbarrier.arrive_drop.shared.b64 _, [gate];" + test("", "%rd2") + arrive +
                     test(".parity", "1") + arrive + test(".parity", "1") + k_store_r2,
                 ".shared .align 8 .b64 gate;"),
          {.threads = 1}),
      Success);
  EXPECT_EQ(words[0], 0x10101U);
}

CUDA_TEST(Lanes, ShuffleBetweenTwoInstructionsAndWithoutThoseThatLeft) {
  start();
  ASSERT_EQ(run(kernel(std::string("setp.gt.u32 %p0, %r0, 1; @%p0 ret; setp.eq.u32 %p0, %r0, 0;"
                                   "@%p0 shfl.sync.bfly.b32 %r2, 10, 1, 31, -1;"
                                   "@!%p0 shfl.sync.bfly.b32 %r2, 20, 1, 31, -1;") +
                       k_store_r2),
                {.threads = 32}),
            Success);
  EXPECT_EQ(words[0], 20U);
  EXPECT_EQ(words[1], 10U);
}

CUDA_TEST(Lanes, OperationsKeepToTheirSegmentsAndMasks) {
  start();
  struct Case {
    const char *text;
    uint32_t (*expected)(uint32_t lane);
  };
  const Case cases[] = {
      {"shfl.sync.up.b32 %r2, %r0, 3, 0x1800, -1;",
       [](uint32_t l) { return l % 8 < 3 ? l : l - 3; }},
      {"shfl.sync.down.b32 %r2, %r0, 3, 0x181f, -1;",
       [](uint32_t l) { return l % 8 > 4 ? l : l + 3; }},
      {"shfl.sync.idx.b32 %r2, %r0, 9, 0x181f, -1;", [](uint32_t l) { return l / 8 * 8 + 1; }},
      {"shfl.sync.down.b32 %r3|%p1, %r0, 30, 31, -1; selp.u32 %r2, 1, 0, %p1;",
       [](uint32_t l) { return l < 2 ? 1U : 0U; }},
      {"vote.sync.ballot.b32 %r2, !%p0, -1;", [](uint32_t) { return 0xffff0000; }},
      {"vote.sync.uni.pred %p1, %p0, %r4; selp.u32 %r2, 1, 0, %p1;", [](uint32_t) { return 1U; }},
      {"vote.sync.all.pred %p1, %p0, -1; selp.u32 %r2, 1, 2, %p1;", [](uint32_t) { return 2U; }},
      {"and.b32 %r3, %r0, 1; match.any.sync.b32 %r2, %r3, -1;",
       [](uint32_t l) { return 0x55555555U << l % 2; }},
      {"match.all.sync.b32 %r2, %r4, %r4;",
       [](uint32_t l) { return l < 16 ? 0xffff : 0xffff0000; }},
      {"redux.sync.add.u32 %r2, %r0, %r4;", [](uint32_t l) { return l < 16 ? 120U : 376U; }},
      {"bar.red.popc.u32 %r2, 0, %p0;", [](uint32_t) { return 16U; }}};
  for (const Case &each : cases) {
    ASSERT_EQ(
        run(kernel(std::string("setp.lt.u32 %p0, %r0, 16; selp.b32 %r4, 0xffff, 0xffff0000, %p0;") +
                   each.text + k_store_r2),
            {.threads = 32}),
        Success)
        << findings();
    for (uint32_t lane = 0; lane < 32; ++lane)
      ASSERT_EQ(words[lane], each.expected(lane)) << each.text << " lane " << lane;
  }
}

CUDA_TEST(Barriers, NamedOnesPairWarpsWithoutTheRest) {
  start();
  // Warp 2 hands a value to warp 0, while warp 1 waits at another barrier for both.
  ASSERT_EQ(run(kernel("shr.u32 %r3, %r0, 5; setp.eq.u32 %p0, %r3, 0; setp.eq.u32 %p2, %r3, 2;"
                       "@%p2 st.shared.u32 [s], 42; @%p2 bar.arrive 1, 64; @%p0 bar.sync 1, 64;"
                       "@%p0 ld.shared.u32 %r2, [s]; @%p0 st.u32 [%rd0], %r2; bar.sync 0;",
                       ".shared .u32 s;"),
                {.threads = 96}),
            Success);
  EXPECT_EQ(words[0], 42U);
}

CUDA_TEST(Blocks, TakeTheirTurnsInOneOrderOnAnyNumberOfCores) {
  setenv("GRIDTEST_SIM_CORES", "4", 1);
  start();
  // Earlier blocks work for longer, so without the order later ones would draw the first tickets.
  ASSERT_EQ(run(kernel("mad.lo.s32 %r3, %r1, -400, 80000; L: sub.u32 %r3, %r3, 1; setp.ne.u32 %p0, "
                       "%r3, 0; @%p0 bra L;"
                       "atom.add.u32 %r2, [next], 1; mov.u32 %r0, %r1;" +
                           std::string(k_store_r2),
                       ".global .u32 next;"),
                {.blocks = 150}),
            Success);
  for (uint32_t block = 0; block < 150; ++block)
    ASSERT_EQ(words[block], block);
}

CUDA_TEST(Blocks, OneThatNeverEndsDoesNotHoldUpEarlierOnes) {
  start();
  EXPECT_EQ(run(kernel("setp.ne.u32 %p0, %r1, 0; L: @%p0 bra L; st.volatile.u32 [%rd0], 1; trap;"),
                {.blocks = 3}),
            LaunchFailed);
  EXPECT_EQ(words[0], 1U);
}

CUDA_TEST(Seeds, VaryTheOrderOfBlocksWarpsAndLanesAndRepeatIt) {
  start();
  Function tickets =
      kernel("and.b32 %r3, %r0, 1; setp.eq.u32 %p0, %r3, 0; @%p0 bra EVEN;"
             "atom.inc.u32 %r2, [next], 127; bra JOIN; EVEN: atom.inc.u32 %r2, [next], 127;"
             "JOIN: mad.lo.u32 %r0, %r1, 64, %r0;" +
                 std::string(k_store_r2),
             ".global .u32 next;");
  std::set<std::pair<int, bool>> seen;
  for (int seed = 0; seed < 20; ++seed) {
    simulator->configure("schedule-seed", std::to_string(seed).c_str());
    run(tickets, {.blocks = 2, .threads = 64});
    const std::vector<uint32_t> first(words, words + 128);
    run(tickets, {.blocks = 2, .threads = 64});
    EXPECT_TRUE(std::equal(first.begin(), first.end(), words));
    for (const int other : {1, 32, 64})
      seen.emplace(other, words[0] < words[other]);
  }
  EXPECT_EQ(seen.size(), 6U);
}

CUDA_TEST(Counters, CountStatementsAndBytes) {
  start();
  ASSERT_EQ(run(kernel("ld.v2.u32 {%r2, %r3}, [%rd0]; st.u8 [%rd0+8], %r2; ret;"), {.threads = 40}),
            Success);
  protocol::Counters counters{};
  protocol::Counters overlapped{};
  simulator->read_counters(&counters, &overlapped);
  EXPECT_EQ(counters.warp_instructions, 6U * 2);
  EXPECT_EQ(counters.thread_instructions, 6U * 40);
  EXPECT_EQ(counters.bytes_loaded, 8U * 40);
  EXPECT_EQ(counters.bytes_stored, 40U);
}

CUDA_TEST(Variables, TakeBytesInEverySpelling) {
  start();
  ASSERT_EQ(run(kernel("ld.global.u64 %rd1, [bytes]; /* } **/ st.u64 [%rd0], %rd1; // }\n",
                       ".global .align 8 .b8 bytes[8] = {1, 010, 0, 0x10, /**/ 255,7, -2, 9};"),
                {}),
            Success);
  EXPECT_EQ(words[0], 0x10000801U);
  EXPECT_EQ(words[1], 0x09fe07ffU);
}

CUDA_TEST(Launches, StartUnaskedAfterOthersThatWereAwaited) {
  start();
  const Function brief = kernel("ret;"), marking = kernel("st.volatile.u32 [%rd0], 1;");
  for (uint32_t round = 1; round <= 20; ++round) {
    for (uint32_t awaited = 0; awaited < round; ++awaited)
      ASSERT_EQ(run(brief, {}), Success);
    ASSERT_EQ(launch(marking, {}), Success);
    while (__atomic_exchange_n(words, 0, __ATOMIC_ACQUIRE) == 0)
      usleep(50);
  }
}

CUDA_TEST(Refusals, NameWhatIsMissingIfItRuns) {
  const std::pair<std::string, const char *> cases[] = {
      {"mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 {%r2}, {%r2}, {%r2}, {%r2};", "'mma.sync."},
      {"tex.1d.v4.s32.s32 {%r2, %r3, %r4, %r5}, [%rd0, {%r0}];", "'tex.1d."},
      {"add.wrong.u32 %r2, %r0, 1;", "'add.wrong.u32'"},
      {"ld.global.wrong.u32 %r2, [%rd0];", "'ld.global.wrong.u32'"},
      {"add.u64 %r2, %r0, 1;", "'add.u64'"},
      {"mov.u32 %r2, %pm0;", "with %pm0"}};
  for (const auto &[text, name] : cases)
    in_child([&] {
      start();
      EXPECT_EQ(run(kernel("ret;" + text), {}), Success);
      EXPECT_EQ(run(kernel(text), {}), LaunchFailed);
      EXPECT_HAS(findings(), name);
    });
}

} // namespace
} // namespace gridtest::simulator
