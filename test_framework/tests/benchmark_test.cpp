// Benchmarks whose work is known exactly. A plain run gives each one iteration.
#include <gridtest/gridtest.h>

namespace {

constexpr int k_threads = 64;

class Copy : public testing::Test {
protected:
  static inline uint64_t from[k_threads], to[k_threads];

  static void TearDownTestSuite() { EXPECT_EQ(to[k_threads - 1], k_threads); }
};

BENCHMARK_F(Copy, OneWord, .threads = k_threads, .phases = 2) {
  const uint64_t mine = gridtest::thread_index();
  if (gridtest::phase() == 0) {
    EXPECT_EQ(state.iterations(), 0u);
    from[mine] += mine + 1; // It would show if this phase ran twice.
    return;
  }
  state.set_items_per_iteration(k_threads);
  state.set_bytes_per_iteration(sizeof from);
  for (auto _ : state)
    to[mine] = from[mine];
}

BENCHMARK(Loop, RunsAsOftenAsItSays) {
  uint32_t count = 0;
  for (auto _ : state)
    ++count;
  EXPECT_EQ(count, state.iterations());
}

TEST(Loop, SharesItsSuiteWithATest) { EXPECT_EQ(gridtest::phase(), 0u); }

} // namespace
