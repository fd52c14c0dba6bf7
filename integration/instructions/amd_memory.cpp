// Buffer instructions and loads to shared memory, against the ISA manuals.
#include <gpuintrin.h>
#include <gridtest/gridtest.h>

namespace {

using Four = uint32_t __attribute__((ext_vector_type(4)));

// A 32-bit format, and on RDNA the range check for raw buffers.
#ifdef __GFX9__
constexpr int k_raw = 0x00020000;
#elif defined(__GFX10__)
constexpr int k_raw = 0x31014000;
#else
constexpr int k_raw = 0x31004000;
#endif

alignas(16) uint32_t words[256];

unsigned lane() { return __gpu_thread_id_x(); }

/// Word i holds 1000 + i. The resource has the first `count`.
__amdgpu_buffer_rsrc_t numbered(int count) {
  for (unsigned index = lane(); index < 256; index += __gpu_num_threads_x())
    words[index] = 1000 + index;
  __gpu_sync_threads();
  return __builtin_amdgcn_make_buffer_rsrc(words, 0, 4 * count, k_raw);
}

} // namespace

TEST(Buffer, LoadsZerosBeyondItsRange, .threads = 32) {
  const auto buffer = numbered(22);
  EXPECT_EQ(__builtin_amdgcn_raw_buffer_load_b32(buffer, 4 * lane() + 8, 0, 0),
            lane() < 20 ? 1002 + lane() : 0);
  EXPECT_EQ(__builtin_amdgcn_raw_buffer_load_b8(buffer, 4 * lane() + 1, 0, 0),
            lane() < 22 ? (1000 + lane()) >> 8 : 0);
  const Four four = __builtin_amdgcn_raw_buffer_load_b128(buffer, 16 * lane(), 0, 0);
  for (unsigned index = 0; index < 4; ++index)
    EXPECT_EQ(four[index] + 0, 4 * lane() + index < 22 ? 1000 + 4 * lane() + index : 0);
}

TEST(Buffer, AddsTheScalarOffset) {
  const auto buffer = numbered(22);
  EXPECT_EQ(__builtin_amdgcn_raw_buffer_load_b32(buffer, 4, 40, 0), 1011U);
}

TEST(Buffer, DropsStoresBeyondItsRange, .threads = 32) {
  __builtin_amdgcn_raw_buffer_store_b128(Four{0, 1, 2, 3} + 4 * lane(), numbered(23), 16 * lane(),
                                         0, 0);
  __gpu_sync_threads();
  EXPECT_EQ(words[lane()], lane() < 23 ? lane() : 1000 + lane());
}

TEST(Buffer, UpdatesOnlyWithinItsRange, .threads = 32) {
  const int old = __builtin_amdgcn_raw_ptr_buffer_atomic_add_i32(7, numbered(5), 4 * lane(), 0, 0);
  EXPECT_EQ(old, lane() < 5 ? 1000 + static_cast<int>(lane()) : 0);
  __gpu_sync_threads();
  EXPECT_EQ(words[lane()], 1000 + lane() + (lane() < 5 ? 7 : 0));
}

/// This one fails: a range that is larger than the allocation protects nothing.
TEST(DISABLED_Buffer, RangeTooLarge) {
  auto *block = static_cast<uint32_t *>(malloc(16));
  __builtin_amdgcn_raw_buffer_store_b32(1, __builtin_amdgcn_make_buffer_rsrc(block, 0, 32, k_raw),
                                        16, 0, 0);
  free(block);
}

/// On processors whose stack is a buffer, the plugin has to repair this address.
TEST(Stack, AllocatesNextToTheLocals, .threads = 3) {
  volatile char locals[1000];
  locals[lane()] = 1;
  auto *more = static_cast<volatile char *>(__builtin_alloca(16 + lane()));
  more[15] = 2;
  EXPECT_LT(reinterpret_cast<uintptr_t>(more) - reinterpret_cast<uintptr_t>(locals), 2000U);
  EXPECT_EQ(locals[lane()] + more[15], 3);
}

#if defined(__GFX9__) || defined(__GFX10__)

namespace {
[[clang::loader_uninitialized]] alignas(16) __gpu_local uint32_t tile[272];
} // namespace

TEST(ToShared, PutsTheLanesInARow, .threads = 32) {
  const auto buffer = numbered(20);
  // The constant offset moves both the source and the destination.
  __builtin_amdgcn_global_load_lds((__gpu_global uint32_t *)words + 2 * lane(), tile + 4, 4, 8, 0);
  __builtin_amdgcn_raw_ptr_buffer_load_lds(buffer, tile + 64, 4, 4 * (31 - lane()), 0, 0, 0);
  __builtin_amdgcn_global_load_lds((__gpu_global uint32_t *)words + lane(), tile + 128, 1, 0, 0);
  __builtin_amdgcn_s_waitcnt(0);
  __gpu_sync_threads();
  EXPECT_EQ(+tile[6 + lane()], 1002 + 2 * lane());
  EXPECT_EQ(+tile[64 + lane()], lane() > 11 ? 1031 - lane() : 0);
  EXPECT_EQ(+tile[128 + lane()], (1000 + lane()) % 256);
}

#endif

#ifdef __gfx950__

TEST(ToShared, MovesSixteenBytesALane, .threads = 64) {
  numbered(0);
  __builtin_amdgcn_global_load_lds((__gpu_global uint32_t *)words + 4 * (63 - lane()), tile, 16, 0,
                                   0);
  __builtin_amdgcn_s_waitcnt(0);
  __gpu_sync_threads();
  EXPECT_EQ(+tile[lane()], 1000 + 4 * (63 - lane() / 4) + lane() % 4);
}

/// Each 16 lanes read four rows of 16, and each of them gets a column.
TEST(Shared, TransposesHalves, .threads = 64) {
  using Shorts = short __attribute__((ext_vector_type(4)));
  auto *rows = reinterpret_cast<__gpu_local Shorts *>(tile);
  rows[lane()] = Shorts{0, 1, 2, 3} + static_cast<short>(4 * lane());
  __gpu_sync_threads();
  const Shorts column = __builtin_amdgcn_ds_read_tr16_b64_v4i16(rows + lane());
  for (unsigned row = 0; row < 4; ++row)
    EXPECT_EQ(column[row] + 0U, lane() / 16 * 64 + row * 16 + lane() % 16);
}

TEST(Shared, Has160KiB) {
  [[clang::loader_uninitialized]] static __gpu_local volatile char large[160 << 10];
  large[sizeof large - 1] = 5;
  EXPECT_EQ(+large[sizeof large - 1], 5);
}

#endif
