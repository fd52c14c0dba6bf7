// Tests that end in every way. TROUBLE in the environment adds one outside the tests.
#include "integration/exec/kernels.h"

#include <fcntl.h>
#include <gtest/gtest.h>

using namespace gridtest::protocol::cuda;

static bool has_trouble(const std::string &name) {
  const char *trouble = getenv("TROUBLE");
  return trouble != nullptr && trouble == name;
}

TEST(Good, Fills) { EXPECT_EQ(run("fill"), 31U); }
TEST(Good, Succeeds) { SUCCEED(); }
TEST(Good, Skips) { GTEST_SKIP() << "Failed to find a reason"; }
TEST(Good, DISABLED_Sleeps) { FAIL() << "it was woken"; }

template <class> struct Typed : testing::Test {};
using Types = testing::Types<int, float>;
TYPED_TEST_SUITE(Typed, Types, );
TYPED_TEST(Typed, HasFourBytes) { EXPECT_EQ(sizeof(TypeParam), 4U); }

struct Valued : testing::TestWithParam<int> {};
TEST_P(Valued, IsOdd) { EXPECT_EQ(GetParam() % 2, 1); }
INSTANTIATE_TEST_SUITE_P(Few, Valued, testing::Values(1, 2));

static void trap_and_die() {
  run("stop");
  if (cuCtxSynchronize() != Result::Success)
    abort();
}

TEST(KernelDeathTest, Forked) { EXPECT_DEATH(trap_and_die(), ""); }
TEST(KernelDeathTest, Survives) { EXPECT_DEATH((void)0, ""); }
TEST(KernelDeathTest, Executed) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(trap_and_die(), "");
}

TEST(Bad, Skips) { GTEST_SKIP(); }
TEST(Bad, Fails) { ADD_FAILURE_AT("a&b.cpp", 12) << "100% <wrong>\n\033[2J"; }
TEST(Bad, Races) { run("race", 32); }
TEST(Bad, Leaks) { allocate(); }
TEST(Bad, Crashes) {
  puts("last words");
  fflush(stdout);
  abort();
}
TEST(Bad, Overruns) { run("overrun"); }
TEST(Bad, LeavesATrap) { launch("stop", allocate()); }
TEST(Bad, Forges) {
  puts("[       OK ] Bad.Forges (0 ms)\nevent=TestEnd&passed=1&elapsed_time=0ms\n[  PASSED  ] 1");
  exit(0);
}
TEST(Bad, Fills) { EXPECT_EQ(run("fill"), 31U); }

TEST(Slow, Spins) { run("spin"); }
TEST(Slow, Fills) { EXPECT_EQ(run("fill"), 31U); }

TEST(Odd, IsNotSimulated) { run("unknown"); }
TEST(Odd, FailsOnce) { EXPECT_EQ(open("failed", O_CREAT | O_EXCL, 0600), -1); }
TEST(Odd, WaitsForAFile) {
  close(open("waiting", O_CREAT, 0600));
  while (access("go", F_OK) != 0)
    usleep(1000);
}

struct Fixture : testing::Test {
  static void SetUpTestSuite() {
    ASSERT_FALSE(has_trouble("suite-fails"));
    if (has_trouble("suite-crashes"))
      abort();
    if (has_trouble("suite-races"))
      launch("race", allocate(), 32);
  }
  static void TearDownTestSuite() {
    if (has_trouble("tear-down-crashes"))
      abort();
  }
};
TEST_F(Fixture, First) { EXPECT_EQ(run("fill"), 31U); }
TEST_F(Fixture, Second) { EXPECT_EQ(run("fill"), 31U); }
TEST(Last, Fills) { EXPECT_EQ(run("fill"), 31U); }

struct Surroundings : testing::Environment {
  void SetUp() override {
    if (has_trouble("environment-skips"))
      GTEST_SKIP() << "no weather";
    ASSERT_FALSE(has_trouble("environment-fails"));
    // One line for each process that runs tests.
    FILE *starts = fopen("starts", "a");
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    fprintf(starts, "%s\n", visible != nullptr ? visible : "all");
    fclose(starts);
  }
};

int main(int count, char **words) {
  puts("Phantom.\n  Test");
  for (int number = 0; has_trouble("many") && number < 2000; ++number)
    testing::RegisterTest("Many", (std::string(200, 'x') + std::to_string(number)).c_str(), nullptr,
                          nullptr, __FILE__, __LINE__, [] { return new Good_Succeeds_Test; });
  testing::InitGoogleTest(&count, words);
  testing::AddGlobalTestEnvironment(new Surroundings);
  testing::TestEventListeners &listeners = testing::UnitTest::GetInstance()->listeners();
  if (has_trouble("no-printer"))
    delete listeners.Release(listeners.default_result_printer());
  if (has_trouble("own-filter") && !GTEST_FLAG_GET(list_tests))
    GTEST_FLAG_SET(filter, "Last.*");
  if (has_trouble("runs-nothing") && !GTEST_FLAG_GET(list_tests))
    return 0;
  const int status = RUN_ALL_TESTS();
  return has_trouble("bad-status") && !GTEST_FLAG_GET(list_tests) ? 3 : status;
}
