// Copies, tiles, wide accesses and hand-written forms of PTX, with the manual's results.
#include <gpuintrin.h>
#include <gridtest/gridtest.h>

asm(".func (.reg .b32 twice) doubled(.reg .b32 once) { add.s32 twice, once, once; ret; }");

namespace {

#define SHARED(Type, name, count)                                                                  \
  alignas(16) [[clang::loader_uninitialized]] static __gpu_local Type name[count]

/// The text has 41 as %1, and leaves its result in %0.
#define RESULT_OF(text)                                                                            \
  [] {                                                                                             \
    int result = 0;                                                                                \
    asm volatile("{" text "}" : "=r"(result) : "r"(41) : "memory");                                \
    return result;                                                                                 \
  }()

unsigned lane() { return __gpu_thread_id(0); }

template <typename T> uint32_t offset_of(__gpu_local T *place) {
  return reinterpret_cast<uintptr_t>(place);
}

struct Numbers {
  alignas(16) uint32_t words[256];
};

const Numbers k_source = [] {
  Numbers made{};
  for (uint32_t index = 0; index < 256; ++index)
    made.words[index] = 1000 + index;
  return made;
}();

void wait_for(uint32_t barrier, uint32_t parity) {
  for (uint32_t is_over = 0; is_over == 0;) // NOLINT(bugprone-infinite-loop)
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2;"
                 "selp.b32 %0, 1, 0, p; }"
                 : "=r"(is_over)
                 : "r"(barrier), "r"(parity)
                 : "memory");
}

void start_barrier(uint32_t barrier, uint32_t count) {
  if (lane() == 0)
    asm volatile("mbarrier.init.shared.b64 [%0], %1; fence.proxy.async;" ::"r"(barrier), "r"(count)
                 : "memory");
  __gpu_sync_threads();
}

} // namespace

TEST(Syntax, WhatNoCompilerWrites) {
  EXPECT_EQ(RESULT_OF(".reg .v2 .u32 pair; mov.v2.u32 pair, {7, %1}; add.u32 %0, pair.y, pair.x;"),
            48);
  EXPECT_EQ(RESULT_OF(".local .b32 cell; st.local.u32 [cell], %1 + 1; ld.local.u32 %0, [cell];"),
            42);
  EXPECT_EQ(RESULT_OF(".global .b32 inner = 43; ld.global.u32 %0, [inner];"), 43);
  EXPECT_EQ(RESULT_OF("call (%0), doubled, (%1);"), 82);
  EXPECT_EQ(RESULT_OF("griddepcontrol.wait; griddepcontrol.launch_dependents; mov.b32 %0, %1;"),
            41);
}

TEST(Specials, ABlockIsAClusterOfOne, .blocks = 3, .threads = 2) {
  EXPECT_EQ(RESULT_OF("mov.u32 %0, %%clusterid.x;"), static_cast<int>(__gpu_block_id(0)));
  EXPECT_EQ(RESULT_OF("mov.u32 %0, %%nclusterid.x;"), 3);
  EXPECT_EQ(RESULT_OF("mov.u32 %0, %%cluster_ctarank;"), 0);
  EXPECT_EQ(RESULT_OF("mov.u32 %0, %%cluster_nctarank;"), 1);
  EXPECT_EQ(RESULT_OF(".reg .pred p; mov.pred p, %%is_explicit_cluster; selp.b32 %0, 1, 0, p;"), 0);
}

TEST(Wide, AtomicsOf128Bits) {
  alignas(16) static uint64_t place[2];
  const auto swap = [](uint64_t low, uint64_t high) {
    std::pair<uint64_t, uint64_t> old;
    asm volatile("{ .reg .b128 wanted, fresh, old; mov.b128 wanted, {%3, %4};"
                 "mov.b128 fresh, {%5, %6}; atom.cas.b128 old, [%2], wanted, fresh;"
                 "mov.b128 {%0, %1}, old; }"
                 : "=l"(old.first), "=l"(old.second)
                 : "l"(place), "l"(low), "l"(high), "l"(low + 10), "l"(high + 20)
                 : "memory");
    return old.first * 1000 + old.second;
  };
  place[0] = 1;
  place[1] = 2;
  EXPECT_EQ(swap(1, 3), 1002U);
  EXPECT_EQ(swap(1, 2), 1002U);
  uint64_t low = 0, high = 0;
  asm volatile("{ .reg .b128 all; ld.relaxed.gpu.b128 all, [%2]; mov.b128 {%0, %1}, all; }"
               : "=l"(low), "=l"(high)
               : "l"(place)
               : "memory");
  EXPECT_EQ(low * 1000 + high, 11022U);
}

TEST(Wide, VectorAtomics, .threads = 32) {
  alignas(16) static float sums[4];
  float old[2] = {};
  if (lane() < 4)
    sums[lane()] = 0;
  __gpu_sync_threads();
  asm volatile("red.add.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(sums), "f"(1.F), "f"(2.F), "f"(3.F),
               "f"(4.F)
               : "memory");
  __gpu_sync_threads();
  asm volatile("atom.add.v2.f32 {%0, %1}, [%2], {%3, %3};"
               : "=f"(old[0]), "=f"(old[1])
               : "l"(sums + 2), "f"(0.F)
               : "memory");
  EXPECT_EQ(old[0], 96);
  EXPECT_EQ(old[1], 128);
  EXPECT_EQ(sums[lane() % 2], 32 + 32 * (lane() % 2));
}

/// Lane 4r + c has elements 2c and 2c + 1 of row r. The rows lie in reverse, so that only their
/// addresses say where they are.
TEST(Tiles, LoadStoreAndTranspose, .threads = 32) {
  SHARED(uint16_t, from, 256);
  SHARED(uint16_t, to, 256);
  const auto element = [](unsigned tile, unsigned row, unsigned column) {
    return tile * 100 + row * 10 + column;
  };
  const unsigned line = 8 * (31 - lane()), row = lane() / 4, column = lane() % 4 * 2;
  for (unsigned index = 0; index < 8; ++index)
    from[line + index] = element(lane() / 8, lane() % 8, index);
  __gpu_sync_threads();
  uint32_t plain[4], turned[2], moved = 0;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%6];"
               "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%4, %5}, [%6];"
               : "=r"(plain[0]), "=r"(plain[1]), "=r"(plain[2]), "=r"(plain[3]), "=r"(turned[0]),
                 "=r"(turned[1])
               : "r"(offset_of(from + line))
               : "memory");
  for (unsigned tile = 0; tile < 4; ++tile)
    EXPECT_EQ(plain[tile], element(tile, row, column) | element(tile, row, column + 1) << 16);
  for (unsigned tile = 0; tile < 2; ++tile)
    EXPECT_EQ(turned[tile], element(tile, column, row) | element(tile, column + 1, row) << 16);
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(moved) : "r"(plain[1]));
  EXPECT_EQ(moved, turned[1]);

  asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%2, %3};"
               "stmatrix.sync.aligned.m8n8.x1.shared.b16 [%1], {%4};" ::"r"(offset_of(to + line)),
               "r"(offset_of(to + 8 * (15 - lane() % 8))), "r"(turned[0]), "r"(turned[1]),
               "r"(plain[2])
               : "memory");
  __gpu_sync_threads();
  for (unsigned index = 64 + lane(); index < 256; index += 32)
    EXPECT_EQ(+to[index], +from[index]);
}

TEST(Copies, GroupsAndZeroFill, .threads = 32) {
  SHARED(uint32_t, tile, 256);
  const uint32_t *from = k_source.words + 4 * lane();
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16; cp.async.commit_group;"
               "cp.async.ca.shared.global [%0 + 512], [%1], 16, %2; cp.async.commit_group;"
               "cp.async.wait_group 1;" ::"r"(offset_of(tile + 4 * lane())),
               "l"(from), "r"(lane() % 5 * 4)
               : "memory");
  EXPECT_EQ(+tile[4 * lane() + 3], from[3]);
  asm volatile("cp.async.wait_all;" ::: "memory");
  for (unsigned index = 0; index < 4; ++index)
    EXPECT_EQ(+tile[128 + 4 * lane() + index], index < lane() % 5 ? from[index] : 0);
}

TEST(Copies, AnMbarrierTracksThem, .threads = 64) {
  SHARED(uint32_t, tile, 128);
  SHARED(uint64_t, barrier, 1);
  start_barrier(offset_of(barrier), 64);
  for (uint32_t round = 0; round < 2; ++round) {
    const unsigned own = 64 * round + lane();
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;"
                 "cp.async.mbarrier.arrive.noinc.shared.b64 [%2];" ::"r"(offset_of(tile + own)),
                 "l"(k_source.words + own), "r"(offset_of(barrier))
                 : "memory");
    wait_for(offset_of(barrier), round);
    EXPECT_EQ(+tile[own ^ 63], 1000 + (own ^ 63));
    __gpu_sync_threads();
  }
}

TEST(Copies, InBulkThereAndBack, .threads = 64) {
  SHARED(uint32_t, tile, 64);
  SHARED(uint64_t, barrier, 1);
  static Numbers back;
  start_barrier(offset_of(barrier), 1);
  if (lane() == 0)
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%2], 256;"
                 "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1], 256, [%2];" ::"r"(offset_of(tile)),
                 "l"(k_source.words), "r"(offset_of(barrier))
                 : "memory");
  wait_for(offset_of(barrier), 0);
  tile[lane()] += lane();
  asm volatile("fence.proxy.async;" ::: "memory");
  __gpu_sync_threads();
  if (lane() == 0)
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;"
                 "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(back.words),
                 "r"(offset_of(tile))
                 : "memory");
  __gpu_sync_threads();
  EXPECT_EQ(back.words[lane()], 1000 + 2 * lane());
}

/// These two fail, and only the simulator is sure to say so.
TEST(DISABLED_Early, NoWait, .threads = 32) {
  SHARED(uint32_t, tile, 32);
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group;" ::"r"(
                   offset_of(tile + lane())),
               "l"(k_source.words + lane())
               : "memory");
  __gpu_sync_threads();
  EXPECT_EQ(+tile[31 - lane()], 1031 - lane());
}

TEST(DISABLED_Early, TheNewestGroupIsLeft) {
  SHARED(uint32_t, tile, 1);
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group;"
               "cp.async.wait_group 1;" ::"r"(offset_of(tile)),
               "l"(k_source.words)
               : "memory");
  EXPECT_EQ(+tile[0], 1000U);
}

#if __CUDA_ARCH__ >= 1000
TEST(Floats, PairsThreesAndMixtures, .threads = 32) {
  float low = 0, high = 0, least = 0, mixed = 0, most = 0;
  asm volatile("{ .reg .b64 a, b; .reg .f16 h; mov.b64 a, {%5, %6}; mov.b64 b, {%6, %7};"
               "fma.rn.f32x2 a, a, b, b; mov.b64 {%0, %1}, a; min.abs.f32 %2, %7, %6, %5;"
               "cvt.rn.f16.f32 h, %6; add.f32.f16 %3, h, %5; redux.sync.max.f32 %4, %8, -1; }"
               : "=f"(low), "=f"(high), "=f"(least), "=f"(mixed), "=f"(most)
               : "f"(2.F), "f"(3.F), "f"(-5.F), "f"(-1.F - static_cast<float>(lane() ^ 9)));
  EXPECT_EQ(low, 9);
  EXPECT_EQ(high, -20);
  EXPECT_EQ(least, 2);
  EXPECT_EQ(mixed, 5);
  EXPECT_EQ(most, -1);
}
#endif

/// These end the same way on the simulator: with the instruction's name.
TEST(DISABLED_Refused, Clusters) { asm volatile("barrier.cluster.arrive;"); }

TEST(DISABLED_Refused, Textures) {
  asm volatile("{ .reg .b32 t<4>; tex.1d.v4.s32.s32 {t0, t1, t2, t3}, [%0, {%1}]; }" ::"l"(0UL),
               "r"(0));
}

TEST(DISABLED_Refused, TensorCopies) {
  asm volatile("cp.async.bulk.prefetch.tensor.1d.L2.global.tile [%0, {%1}];" ::"l"(0UL), "r"(0));
}

TEST(DISABLED_Refused, ProductsOfSeveralWarps) {
#if __CUDA_ARCH__ >= 1000
  asm volatile("tcgen05.fence::before_thread_sync;");
#else
  asm volatile("wgmma.fence.sync.aligned;");
#endif
}
