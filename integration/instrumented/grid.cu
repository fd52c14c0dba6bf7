// Its counts have a closed form: a comment "RUNS N" gives its line's.
#include <gridtest/gridtest.h>

__global__ void add_below(int *sums, int limit) {
  const int index = static_cast<int>(gridtest::thread_index()); // RUNS 1200
  if (index >= limit)
    return; // RUNS 200
  for (int turn = 0; turn < index % 4; ++turn)
    sums[index] += turn; // RUNS 1500
#ifdef __HIP__
  sums[index] += 10; // RUNS 1000 on gfx
#else
  sums[index] += 10; // RUNS 1000 on sm_
#endif
}

__global__ void never_launched(int *sums) {
  sums[0] = 1; // RUNS 0
}

TEST(Grid, Launches) {
  std::vector<int> sums(1000); // RUNS 1
  gridtest::launch({.blocks = 12, .threads = 100}, add_below, sums.data(), 1000);
  EXPECT_EQ(sums[999], 13);
}

TEST(Grid, HasItsOwn, .blocks = 300, .threads = 70) {
  int odd = 0; // RUNS 21000
  if (gridtest::thread_index() % 2 != 0)
    odd = 1; // RUNS 10500
  EXPECT_EQ(odd, static_cast<int>(gridtest::thread_index() % 2));
}
