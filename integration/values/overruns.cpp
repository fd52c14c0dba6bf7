// Overruns by one element that stay within an aligned word or vector. Each must be caught.
#include <atomic>
#include <gridtest/gridtest.h>

namespace {

template <class T> T *untraceable(T *pointer) {
  T *volatile stored = pointer;
  return stored;
}

/// Reads one element too many, in as few loads as the alignment allows.
template <class T, int k_count> [[gnu::noinline]] void read_past(T *row) {
  row = static_cast<T *>(__builtin_assume_aligned(untraceable(row), 16));
  bool is_blank = true;
  for (int index = 0; index <= k_count; ++index)
    is_blank &= row[index] == 0;
  printf("%d\n", is_blank);
}

alignas(16) int words[13];
alignas(16) float reals[3];
alignas(16) short halves[7];
alignas(16) double doubles[5];
alignas(4) std::atomic<short> counters[3];
alignas(4) std::atomic<char> flags[1];

TEST(Overrun, Words) { read_past<int, 13>(words); }
TEST(Overrun, Reals) { read_past<float, 3>(reals); }
TEST(Overrun, Halves) { read_past<short, 7>(halves); }
TEST(Overrun, Doubles) { read_past<double, 5>(doubles); }
TEST(Overrun, HeapWords) { read_past<int, 7>(static_cast<int *>(calloc(7, sizeof(int)))); }
TEST(Overrun, AtomicHalf) { untraceable(counters)[3] += 1; }
TEST(Overrun, AtomicByte) { untraceable(flags)[1].exchange(1); }
TEST(Overrun, AtomicOnTheHeap) { untraceable(new std::atomic<char>[3]())[3] ^= 1; }
TEST(Overrun, WordOverTheEnd) { EXPECT_NE(untraceable(static_cast<int *>(calloc(6, 1)))[1], 7); }
TEST(Overrun, UnusedWord) { untraceable(static_cast<volatile int *>(calloc(6, 1)))[1]; }

} // namespace
