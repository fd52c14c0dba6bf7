// Access patterns whose bank conflicts and sectors have closed forms; test_traffic.py has those.
#include "corpus.h"

#include <array>

namespace {

template <class T> __device__ void read_shared(int stride) {
  __shared__ T values[64 * 33 / (sizeof(T) / 4)];
  T value = opaque(&values[0])[thread() * stride];
  asm volatile("" : : : "memory");
  for (const int word : __builtin_bit_cast(std::array<int, sizeof(T) / 4>, value))
    opaque(word);
}

alignas(256) __device__ int words[64 * 64];

} // namespace

#define PATTERN(name, ...)                                                                         \
  BENCHMARK(Traffic, name, .threads = 64) {                                                        \
    for (auto _ : state)                                                                           \
      __VA_ARGS__;                                                                                 \
  }

PATTERN(Broadcast, read_shared<int>(0))
PATTERN(Row, read_shared<int>(1))
PATTERN(EveryOther, read_shared<int>(2))
PATTERN(Column, read_shared<int>(32))
PATTERN(PaddedColumn, read_shared<int>(33))
PATTERN(RowOfPairs, read_shared<int2>(1))
PATTERN(RowOfFours, read_shared<int4>(1))
PATTERN(EveryOtherFour, read_shared<int4>(2))
PATTERN(Coalesced, opaque(opaque (&words[0])[thread()]))
PATTERN(Shifted, opaque(opaque (&words[1])[thread()]))
PATTERN(Scattered, opaque(opaque (&words[0])[thread() * 64]))
PATTERN(Diverged, for (int turn = 0; thread() % 4 == 0 && turn < opaque(1000); ++turn)
                      opaque(opaque(thread()) * 3 ^ turn))
