// Launching callables from plain C++, and all that works inside a launch.
#include <gridtest/gridtest.h>

#include <algorithm>

using gridtest::launch;
using gridtest::thread_index;

namespace {

int counter;
volatile bool forever = true;

void count_threads(int blocks, int threads) {
  launch({.blocks = blocks, .threads = threads}, // Count
         [] { __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED); });
}

TEST(Callable, IsCopiedWithItsArguments) {
  std::vector<uint64_t> out(300);
  const std::vector<int> table = {5, 6, 7};
  const std::string word = "abc";
  launch(
      {.blocks = 3, .threads = 100},
      [table](uint64_t *to, const std::string &text) {
        to[thread_index()] = thread_index() * table[1] + text.size();
      },
      out.data(), word);
  for (uint64_t i = 0; i < out.size(); ++i)
    ASSERT_EQ(out[i], i * 6 + 3);
}

TEST(Callable, ChecksPrintsAndAllocates) {
  std::vector<int *> blocks(80);
  errno = 5;
  SCOPED_TRACE("outside");
  launch({.blocks = 2, .threads = 40}, [to = blocks.data()] {
    EXPECT_EQ(errno, 0);
    errno = 7;
    to[thread_index()] = new int(static_cast<int>(thread_index()));
    if (thread_index() == 70)
      puts("from thread 70");
  });
  launch({.threads = 80}, [] { EXPECT_EQ(errno, 0); });
  EXPECT_EQ(errno, 5);
  EXPECT_FALSE(HasFailure());
  for (int i = 0; i < 80; ++i)
    EXPECT_EQ(*std::unique_ptr<int>(blocks[i]), i);
}

TEST(Callable, LeavesTheNextTestAFreshErrno, .threads = 80) { EXPECT_EQ(errno, 0); }

TEST(Callable, TakesAnIntegerThatLooksLikeAnAddress) {
  const int local = 0;
  launch({}, [number = reinterpret_cast<uintptr_t>(&local)] { counter = number != 0 ? 77 : 0; });
  EXPECT_EQ(counter, 77);
}

TEST(Callable, CanBeLaunchedOften) {
  const char *times = getenv("LAUNCHES");
  const int count = times ? static_cast<int>(strtol(times, nullptr, 10)) : 30;
  counter = 0;
  for (int i = 0; i < count; ++i)
    count_threads(1, 32);
  EXPECT_EQ(counter, count * 32);
}

struct Steps : testing::Test {
  static void SetUpTestSuite() {
    counter = 0;
    count_threads(2, 3);
  }
  void SetUp() override { count_threads(1, 10); }
};

TEST_F(Steps, MayLaunch) { EXPECT_EQ(counter, 16); }

TEST(Phases, MayLaunch, .phases = 2) {
  counter = 0;
  launch({.threads = 2}, [phase = gridtest::phase()] { EXPECT_EQ(gridtest::phase(), phase); });
}

TEST(CallableDeathTest, Aborts) {
  const auto last_words = [] {
    if (thread_index() == 3) {
      fputs("three\n", stderr);
      abort();
    }
  };
  EXPECT_DEATH(launch({.threads = 4}, last_words), "three");
}

BENCHMARK(Bench, Stores) {
  std::vector<int> out(64);
  for (auto _ : state)
    launch({.threads = 64}, [to = out.data()] { to[thread_index()] = 1; });
}

TEST(DISABLED_Fails, Checks) {
  EXPECT_EQ(1, 2) << "before";
  for (int round = 0; round < 2; ++round) {
    launch({.blocks = 3, .threads = 100}, [] { // Checks
      EXPECT_NE(thread_index() % 100, 7U);     // Inside
    });
  }
  EXPECT_EQ(1, 3) << "after";
}

TEST(DISABLED_Fails, Assertion) {
  launch({.threads = 2}, [] { ASSERT_EQ(thread_index(), 0U); });
  printf("fatal: %d\n", static_cast<int>(HasFatalFailure()));
}

TEST(DISABLED_Fails, ManyThreads, .threads = 2) {
  launch({}, [] {}); // ManyThreads
}

TEST(DISABLED_Fails, Nested) {
  launch({}, [] { launch({}, [] {}); }); // Nested
}

TEST(DISABLED_Fails, Capture) {
  int local = 0;
  launch({}, [&] { local = 1; }); // Capture
}

TEST(DISABLED_Fails, NoBlocks) { count_threads(0, 1); }

TEST(DISABLED_Fails, Huge) {
  launch({.blocks = 1 << 15, .threads = 1024}, [] { ADD_FAILURE(); }); // Huge
}

TEST(DISABLED_Simulated, Hang, .timeout_s = 0.3) {
  launch({.threads = 2}, [] { // Hang
    while (forever) {
    }
  });
}

TEST(DISABLED_Checked, Race) {
  launch({.blocks = 2}, [] { counter = static_cast<int>(thread_index()) + 1; }); // Race
}

TEST(DISABLED_Checked, Leak) {
  static int *volatile kept;
  launch({}, [] { kept = new int; }); // Leak
}

TEST(DISABLED_Checked, Uninit) {
  const std::unique_ptr<int[]> values(new int[2]);
  launch({}, [to = values.get()] { to[0] = 1; });
  counter = *static_cast<volatile int *>(&values[0]);
  counter = *static_cast<volatile int *>(&values[1]); // Uninit
}

TEST(DISABLED_Seeded, LosesUpdates) {
  counter = 0;
  launch({.blocks = 16}, [] {
    *static_cast<volatile int *>(&counter) = *static_cast<volatile int *>(&counter) + 1;
  });
  printf("count: %d\n", counter);
}

const bool k_launched_too_early = getenv("TOO_EARLY") && (count_threads(1, 1), true);

} // namespace
