// Mistakes that need the plugin's facts or an exact reading of the memory model, and right code
// that looks like one. Locals are built with -ftrivial-auto-var-init=pattern.
#include "corpus.h"

#include <cmath>

CASE(ShuffleTakenForABarrier, .threads = 32) {
  __shared__ int list[32];
  list[thread()] = thread();
  const int other = __shfl_xor_sync(0xffffffff, thread(), 31);
  if (k_fixed)
    __syncwarp();
  // BUG on sm_75: Race
  opaque(list[other]);
}

CASE(VoteTakenForABarrier, .threads = 32) {
  __shared__ int list[32];
  list[thread()] = thread();
  opaque(static_cast<int>(__ballot_sync(0xffffffff, 1)));
  if (k_fixed)
    __syncwarp();
  // BUG on sm_75: Race
  opaque(list[thread() ^ 1]);
}

CASE(HalfAWarpSynchronises, .threads = 32) {
  __shared__ int list[32];
  list[thread()] = thread();
  __syncwarp(thread() < 16 ? 0xffff : 0xffff0000);
  // BUG on sm_75: Race
  opaque(list[thread() ^ (k_fixed ? 8 : 16)]);
}

CASE(VolatileSharedWithoutBarrier, .threads = 128) {
  __shared__ volatile int values[128];
  values[thread()] = thread();
  if (k_fixed)
    __syncthreads();
  // BUG: Race
  opaque(values[127 - thread()]);
}

CASE(VolatileSharedWithoutFence, .threads = 128) {
  __shared__ volatile int value, is_ready;
  if (thread() == 0)
    is_ready = 0;
  __syncthreads();
  if (thread() == 0) {
    value = 7;
    if (k_fixed)
      __threadfence_block();
    is_ready = 1;
  } else if (thread() == 64) {
    while (is_ready == 0) {
    }
    // BUG: There is no release fence before line
    opaque(value);
    is_ready = 0;
  }
}

// As in CUDA's sample: no acquire, volatile data, and a plain store that resets the counter.
CASE(VolatileGlobalWithoutFence, .blocks = 4, .threads = 64) {
  static __device__ volatile int parts[4];
  static __device__ unsigned done;
  __shared__ bool is_last;
  if (thread() == 0) {
    parts[block()] = block();
    if (k_fixed)
      __threadfence();
    is_last = atomicAdd(&done, 1) == 3;
  }
  __syncthreads();
  if (is_last && thread() < 4)
    // BUG: --check volatile takes
    opaque(parts[thread()]);
  if (is_last && thread() == 0)
    done = 0;
}

CASE(OneWriterDoesNotFence, .blocks = 4, .threads = 128) {
  static __device__ int parts[512];
  static __device__ unsigned done;
  __shared__ bool is_last;
  parts[block() * 128 + thread()] = thread();
  if (k_fixed || thread() < 64)
    __threadfence();
  __syncthreads();
  if (thread() == 0)
    is_last = atomicInc(&done, 3) == 3;
  __syncthreads();
  __threadfence();
  for (int index = thread(); is_last && index < 512; index += 128)
    // BUG: Missing fence
    opaque(parts[index]);
}

CASE(BlockAtomicsAcrossBlocks, .blocks = 4, .threads = 64) {
  static __device__ int count;
  // BUG: Scope too narrow
  k_fixed ? atomicAdd(&count, 1) : atomicAdd_block(&count, 1);
}

CASE(WideStoresDifferLate, .threads = 128) {
  static __device__ int4 cell;
  if (thread() % 64 == 0)
    // BUG: Race
    *opaque(&cell) = make_int4(0, 0, k_fixed ? 1 : thread(), 0);
}

CASE(EarlierReaderIsNotWaitedFor, .blocks = 8) {
  static __device__ int value;
  static __device__ unsigned done;
  opaque(*opaque(&value));
  if (k_fixed || block() != 2)
    __threadfence();
  if (atomicInc(&done, 7) != 7)
    return;
  __threadfence();
  // BUG: Missing fence
  *opaque(&value) = 1;
}

CASE(BarrierInEachBranch, .threads = 128) {
  __shared__ int note[64];
  if (thread() < 64) {
    note[thread()] = 7;
    if (!k_fixed)
      __syncthreads();
  } else if (!k_fixed) {
    // BUG: Divergent barrier
    __syncthreads();
    opaque(note[thread() - 64]);
  }
  __syncthreads();
}

CASE(SharedArrayRunsIntoTheNext, .threads = 64) {
  __shared__ int first[64], second[64];
  first[thread()] = second[thread()] = thread();
  __syncthreads();
  const int index = thread() + opaque(k_fixed ? 0 : 1);
  // BUG on gfx942 gfx1100: Out of bounds: read of 4 bytes at offset 256 of a shared variable
  opaque(first[index]), opaque(second[index]);
}

CASE(LocalArrayRunsIntoTheNext, .threads = 2) {
  int before[8] = {}, local[4] = {}, after[8] = {};
  opaque(&before[0]), opaque(&local[0]), opaque(&after[0]);
  // BUG: Out of bounds: access of 4 bytes at offset 16 of a local variable of 16 bytes
  local[opaque(k_fixed ? 3 : 4)] = 1;
  opaque(0);
}

CASE(SumThatStartsFromNothing, .threads = 32) {
  // BUG: nothing has written this local variable
  float sums[8];
  for (float &sum : sums)
    if (k_fixed)
      sum = 0;
  for (int index = 0; index < opaque(16); ++index)
    sums[index % 8] += 0.5F;
  use(static_cast<int>(sums[thread() % 8]));
}

CASE(LocalSetOnOnePathOnly, .threads = 32) {
  // BUG: nothing has written this local variable
  int best;
  if (opaque(k_fixed || thread() != 9 ? 1 : 0) != 0)
    best = opaque(1);
  use(best); // NOLINT(clang-analyzer-core.CallAndMessage): the mistake.
}

CASE(UnwrittenValueReachesTheOutput, .threads = 64) {
  __shared__ int tile[64], copy[64];
  static __device__ int output[64];
  if (thread() < 60)
    tile[thread()] = thread();
  __syncthreads();
  // BUG: Uninitialised read
  copy[thread()] = tile[63 - thread()];
  __syncthreads();
  const int value = opaque(copy[63 - thread()]);
  if (thread() < (k_fixed ? 60 : 64))
    opaque(&output[0])[thread()] = value;
}

TEST(Fixed, UpdateLoopThatBeginsWithAPlainRead, .blocks = 4, .threads = 64) {
  static __device__ int product;
  int *place = opaque(&product);
  for (int old = *place, assumed = ~old; assumed != old;) {
    assumed = old;
    old = atomicCAS(place, assumed, assumed * 3 % 7 + 1);
  }
}

template <class T> __device__ static bool is_unwritten_nan() {
  T *value = opaque(static_cast<T *>(malloc(sizeof(T))));
  const bool is_nan = std::isnan(static_cast<double>(*value));
  free(value);
  return is_nan;
}

TEST(Poison, IsNanInEveryFloatingType) {
  EXPECT_TRUE(is_unwritten_nan<_Float16>());
  EXPECT_TRUE(is_unwritten_nan<__bf16>());
  EXPECT_TRUE(is_unwritten_nan<float>());
  EXPECT_TRUE(is_unwritten_nan<double>());
}
