// Mistakes that --check uninit, leak and sync find, and threads that wait for ever.
#include "corpus.h"

#include <optional>
#include <string>
#include <vector>

CASE(AccumulatorNeverCleared, .threads = 64) {
  SHARED int total;
  if (k_fixed && thread() == 0)
    total = 0;
  barrier();
  // BUG: Uninitialised atomic update
  opaque(ATOMIC_ADD(&total, 1));
}

CASE(HaloNeverLoaded, .threads = 64) {
  SHARED int tile[65];
  tile[thread()] = thread();
  if (k_fixed && thread() == 0)
    tile[64] = 0;
  barrier();
  // BUG: Uninitialised read
  use(tile[thread() + 1]);
}

CASE(PartialTileNotPadded, .threads = 64) {
  SHARED int tile[64];
  if (k_fixed || thread() < 50)
    tile[thread()] = thread();
  barrier();
  // BUG: Uninitialised read
  use(tile[63 - thread()]);
}

CASE(WarpTakenFor32Lanes, .threads = 128) {
  SHARED int partial[4];
  const int width = k_fixed ? lanes() : 32;
  if (lane() == 0)
    partial[thread() / width] = opaque(1);
  barrier();
  if (thread() < 128 / width)
    // BUG on gfx942: Uninitialised read
    use(partial[thread()]);
}

CASE(MallocTakenForCalloc) {
  int *counts = k_fixed ? opaque(static_cast<int *>(calloc(4, sizeof(int)))) : allocate(4);
  // BUG: Uninitialised read
  use(counts[2]);
  free(counts);
}

#ifndef __CUDACC__ // These are about the C++ library.
// Optimised code loads a short string's unwritten pointer, and then does not use it.
TEST(Fixed, ShortStringOnTheHeap) {
  const std::string *text = opaque(new std::string("ab"));
  EXPECT_EQ(opaque(text->c_str())[1], 'b');
  delete text;
}

TEST(Fixed, CopiesOfPaddingAndUnwrittenMembers) {
  struct Padded {
    char tag;
    alignas(16) int value;
  };
  Padded *first = opaque(new Padded);
  first->tag = 'a';
  first->value = 1;
  const Padded *second = opaque(new Padded(*opaque(first)));
  EXPECT_EQ(second->value, 1);
  delete first;
  delete second;

  // So small a copy becomes a load and a store.
  struct Pair {
    int first, second;
  };
  Pair *pairs = opaque(new Pair[2]);
  pairs[1] = pairs[0];
  delete[] opaque(pairs);

  std::vector<std::optional<double>> values;
  for (int index = 0; index < opaque(40); ++index)
    values.emplace_back(); // NOLINT(performance-inefficient-vector-operation): growth copies.
  const std::vector<std::optional<double>> copies = *opaque(&values);
  const std::optional<double> last = *opaque(&copies.back());
  EXPECT_EQ(last.value_or(2), 2);
}

TEST(Fixed, CopyThatTheCompilerMakesALoop) {
  struct Buffer {
    int used;
    char bytes[2000];
  };
  Buffer *first = opaque(new Buffer);
  first->used = 0;
  const Buffer *second = opaque(new Buffer(*opaque(first)));
  EXPECT_EQ(second->used, 0);
  delete first;
  delete second;
}
#endif

CASE(ShuffleInAPartialWarp, .threads = 20) {
  static int output[20];
#if defined(__NVPTX__) || defined(__CUDACC__)
  // BUG on sm_75: a shuffle reads a lane that is not active
  const int next = __nvvm_shfl_sync_idx_i32(0xfffff, thread(), thread() + 1, 31);
#else
  // BUG on gfx942 gfx1100: a shuffle reads a lane that is not active
  const int next = __builtin_amdgcn_ds_bpermute(4 * (thread() + 1), thread());
#endif
  opaque(&output[0])[thread()] = !k_fixed || thread() < 19 ? next : 0;
}

CASE(EarlyReturnSkipsTheFree) {
  // BUG: Leak: 16 bytes in 1 heap block
  void *buffer = opaque(malloc(16));
  if (!k_fixed && opaque(1) != 0)
    return;
  free(buffer);
}

CASE(OnlyOneThreadFrees, .threads = 8) {
  // BUG: Leak: 28 bytes in 7 heap blocks
  const int *value = opaque(new int(thread()));
  if (k_fixed || thread() == 0)
    delete value;
}

CASE(ReturnBeforeABarrier, .threads = 128) {
  if (!k_fixed && thread() >= 100)
    return;
  // BUG: Incomplete barrier
  barrier();
  opaque(0);
}

CASE(BarrierInsideACondition, .threads = 128) {
  if (k_fixed || thread() < 64)
    // BUG: Incomplete barrier
    barrier();
  opaque(0);
}

CASE(BarrierInAnUnevenLoop, .threads = 128) {
  for (int index = k_fixed ? 0 : thread(); index < opaque(200); index += 128)
    // BUG: Incomplete barrier
    barrier();
  opaque(0);
}

CASE(FullMaskInABranch, .threads = 32) {
  if (thread() < 16)
    // BUG on sm_75: Deadlock
    opaque(__gpu_ballot(k_fixed ? 0xffff : 0xffffffff, true));
  barrier();
}

CASE(LaneMissingFromItsMask, .threads = 32) {
  // BUG on sm_75: is not in its own mask
  opaque(__gpu_ballot(k_fixed ? 0xffffffff : 0xffff, true));
}

CASE(SpinLockForEachLane, .threads = 4, .timeout_s = 1) {
  static int lock;
  for (int turn = 0; turn < (k_fixed ? 4 : 1); ++turn) {
    if (k_fixed && opaque(turn) != thread())
      continue;
    // BUG on gfx942 gfx1100: threads at
    while (__atomic_exchange_n(&lock, 1, __ATOMIC_ACQUIRE) != 0) {
    }
    __atomic_store_n(&lock, 0, __ATOMIC_RELEASE);
  }
}

CASE(GridBarrierMadeOfAtomics, .blocks = 64, .phases = 2, .timeout_s = 1) {
  static int arrived;
  if (gridtest::phase() == 0)
    ATOMIC_ADD(&arrived, 1);
  if (!k_fixed || gridtest::phase() == 1)
    // BUG: threads at
    while (__atomic_load_n(&arrived, __ATOMIC_ACQUIRE) < 64) {
    }
}

#ifndef __CUDACC__
// No checker is on for this one: the default schedule happens to lose nothing.
TEST(Schedule, LosesAnUpdate, .blocks = 2, .phases = 2) {
  static int count;
  if (gridtest::phase() == 0)
    ++*opaque(&count);
  else if (block() == 0)
    EXPECT_EQ(__atomic_exchange_n(&count, 0, __ATOMIC_RELAXED), 2);
}
#endif
