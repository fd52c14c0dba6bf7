// Accesses that the back ends widen beyond their object, within an aligned word or vector.
#include <atomic>
#include <gridtest/gridtest.h>

std::atomic_flag flag;
std::atomic<short> counters[3];
template <class T, int k_count> T row[k_count];

namespace {

TEST(Widened, AtomicsOnBytesAndHalves, .threads = 70, .phases = 2) {
  [[clang::loader_uninitialized]] static __gpu_local char shared[3];
  if (gridtest::phase() == 1) {
    EXPECT_TRUE(flag.test());
    EXPECT_EQ(counters[2].load(), 140);
    return;
  }
  flag.test_and_set();
  counters[2] += 2;
  const auto own = std::make_unique<std::atomic<bool>>(false);
  EXPECT_FALSE(own->exchange(true));
  EXPECT_TRUE(own->load());
  if (gridtest::thread_index() == 0) {
    shared[2] = 4;
    EXPECT_EQ(__atomic_add_fetch((char *)&shared[2], 1, __ATOMIC_RELAXED), 5);
  }
}

template <class T, int k_count> [[gnu::noinline]] bool is_counting() {
  for (int index = 0, expected = 0; index < k_count; ++index, expected += 3)
    if (row<T, k_count>[index] != static_cast<T>(expected))
      return false;
  return true;
}

template <class T, int... k_counts> void check_rows() {
  const auto fill = [](auto &elements) {
    T next = 0;
    for (volatile T &element : elements)
      element = std::exchange(next, next + 3);
  };
  (fill(row<T, k_counts>), ...);
  EXPECT_TRUE((is_counting<T, k_counts>() && ...));
}

TEST(Widened, LoadsOfLastElements) {
  check_rows<char, 3, 7, 13, 15, 29>();
  check_rows<short, 3, 5, 7, 13>();
  check_rows<int, 3, 5, 7, 9, 13, 15>();
  check_rows<float, 3, 7, 13>();
  check_rows<long, 3, 5, 13>();
}

} // namespace
