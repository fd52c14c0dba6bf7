// Mistakes that --check race finds.
#include "corpus.h"

CASE(ReductionWithoutBarrier, .threads = 256) {
  SHARED int sums[256];
  sums[thread()] = 1;
  barrier();
  for (int step = 128; step > 0; step /= 2) {
    if (thread() < step)
      // BUG: Race
      sums[thread()] += sums[thread() + step];
    if (k_fixed)
      barrier();
  }
  barrier();
  EXPECT_TRUE(!k_fixed || sums[0] == 256);
}

CASE(ReverseWithoutBarrier, .threads = 128) {
  SHARED int values[128];
  values[thread()] = thread();
  if (k_fixed)
    barrier();
  // BUG: Race
  opaque(values[127 - thread()]);
}

CASE(TileOverwrittenWhileRead, .threads = 128) {
  SHARED int tile[128];
  for (int turn = 0; turn < opaque(3); ++turn) {
    // BUG: Race
    tile[thread()] = turn + thread();
    barrier();
    opaque(tile[(thread() + 64) % 128]);
    if (k_fixed)
      barrier();
  }
}

CASE(ScanInPlace, .threads = 128) {
  SHARED int sums[128];
  sums[thread()] = 1;
  for (int step = 1; step < 128; step *= 2) {
    barrier();
    const int before = thread() >= step ? sums[thread() - step] : 0;
    if (k_fixed)
      barrier();
    // BUG: Race
    sums[thread()] += before;
  }
  EXPECT_TRUE(!k_fixed || sums[thread()] == thread() + 1);
}

CASE(BroadcastWithoutBarrier, .threads = 128) {
  SHARED int scale;
  if (thread() == 0)
    scale = opaque(3);
  if (k_fixed)
    barrier();
  // BUG: Race
  opaque(scale);
}

CASE(TransposeWithoutBarrier, .threads = {16, 16, 1}) {
  SHARED int tile[16][17];
  const int y = __gpu_thread_id(1);
  tile[y][thread()] = y;
  if (k_fixed)
    barrier();
  // BUG: Race
  opaque(tile[thread()][y]);
}

CASE(CounterWithoutAtomics, .threads = 32) {
  static int count;
  int *place = opaque(&count);
  if (k_fixed)
    ATOMIC_ADD(place, 1);
  else
    // BUG: Race
    ++*place;
}

CASE(BlockSumsWithoutAtomics, .blocks = 4) {
  static int total;
  int *place = opaque(&total);
  if (k_fixed)
    ATOMIC_ADD(place, block());
  else
    // BUG: Race
    *place += block();
}

CASE(HistogramWithoutAtomics, .threads = 128) {
  SHARED int bins[8];
  if (thread() < 8)
    bins[thread()] = 0;
  barrier();
  if (k_fixed)
    ATOMIC_ADD(&bins[thread() % 8], 1);
  else
    // BUG: Race
    ++bins[thread() % 8];
  barrier();
  EXPECT_TRUE(!k_fixed || bins[3] == 16);
}

CASE(CountingBeforeTheCounterIsCleared, .threads = 128) {
  SHARED int count;
  if (thread() == 0)
    count = 0;
  if (k_fixed)
    barrier();
  // BUG: Race
  opaque(ATOMIC_ADD(&count, 1));
}

CASE(OutputIndexWithoutBlock, .blocks = 2, .threads = 64) {
  static int output[128];
  // BUG: Race
  opaque(&output[0])[(k_fixed ? block() * 64 : 0) + thread()] = block();
}

CASE(BarrierTakenForGridWide, .blocks = 2, .threads = 64, .phases = 2) {
  static int values[128];
  if (gridtest::phase() == 0)
    values[block() * 64 + thread()] = thread();
  barrier();
  if (gridtest::phase() == (k_fixed ? 1 : 0))
    // BUG: Race
    opaque(values[(1 - block()) * 64 + thread()]);
}

CASE(EveryThreadWritesTheResult, .threads = 16) {
  static int result;
  if (!k_fixed || thread() == 0)
    // BUG: Race
    *opaque(&result) = thread();
}

CASE(FlagThatIsNotAtomic, .threads = 128) {
  SHARED int value;
  SHARED int is_ready;
  if (thread() == 0)
    is_ready = 0;
  barrier();
  if (thread() == 0) {
    value = opaque(7);
    if (k_fixed)
      __atomic_store_n(&is_ready, 1, __ATOMIC_RELEASE);
    else
      is_ready = opaque(1);
  } else if (thread() == 64) {
    // BUG: Race
    while ((k_fixed ? __atomic_load_n(&is_ready, __ATOMIC_ACQUIRE) : opaque(is_ready)) == 0) {
    }
    EXPECT_EQ(value, 7);
  }
}

CASE(ReadOutsideTheLock, .blocks = 4) {
  static int lock;
  static int total;
  // BUG: Race
  const int early = k_fixed ? 0 : opaque(total);
  while (__atomic_exchange_n(&lock, 1, __ATOMIC_ACQUIRE) != 0) {
  }
  total = (k_fixed ? opaque(total) : early) + 1;
  __atomic_store_n(&lock, 0, __ATOMIC_RELEASE);
}

CASE(NeighbouringBitFields, .threads = 128) {
  static unsigned bits[4];
  if (k_fixed)
    __atomic_fetch_or(&bits[thread() % 4], 1U << thread() / 4, __ATOMIC_RELAXED);
  else
    // BUG: Race
    opaque(&bits[0])[thread() % 4] |= 1U << thread() / 4;
}

CASE(WarpTakenForLockstep, .threads = 32) {
  SHARED int values[32];
  values[thread()] = thread();
  if (k_fixed)
    __gpu_sync_lane(0xffffffff);
  opaque(0);
  // BUG on sm_75: Race
  opaque(values[thread() ^ 1]);
}

CASE(WarpTakenFor64Lanes, .threads = 64) {
  SHARED int values[64];
  values[thread()] = thread();
  if (k_fixed)
    barrier();
  else
    __gpu_sync_lane(all_lanes());
  // BUG on sm_75 gfx1100: Race
  opaque(values[thread() ^ 32]);
}
