// Tests that end without having done their work. A comment marks each line that is to be blamed.
#include <gridtest/gridtest.h>

namespace {

volatile int one = 1;

// NOLINTBEGIN(clang-diagnostic-return-type)
#pragma clang diagnostic ignored "-Wreturn-type"
void store(int *out) { *out = 1; } // Null
int positive(int number) {
  if (number > 0)
    return number;
  __builtin_unreachable(); // Unreachable
}
int last_of_warps(int threads) {
  __builtin_assume(threads % 32 == 0); // Assumption
  return threads - 1;
}
int name_of(int digit) {
  switch (digit) {
  case 2: return 20;
  case 3: return 30;
  default: __builtin_unreachable(); // Default
  }
}
#pragma clang diagnostic ignored "-Winvalid-noreturn"
[[noreturn]] void stop() {} // Noreturn
// NOLINTEND(clang-diagnostic-return-type)

// Each is under a condition, where the optimiser would drop the branch and leave a passing test.
#define UNDEFINED(name, ...)                                                                       \
  TEST(Undefined, name, .threads = 40) {                                                           \
    if (one && gridtest::thread_index() == 33) {                                                   \
      __VA_ARGS__;                                                                                 \
    }                                                                                              \
  }
UNDEFINED(Null, store(nullptr))
UNDEFINED(Unreachable, positive(0))
UNDEFINED(Assumption, last_of_warps(32 + one))
UNDEFINED(Default, name_of(one))
UNDEFINED(Noreturn, stop())

TEST(Unfinished, OneThread) { __gpu_exit(); }
TEST(Unfinished, Grid, .blocks = 3, .threads = 100) { __gpu_exit(); }
TEST(Unfinished, SecondPhase, .threads = 100, .phases = 2) {
  if (gridtest::phase() == 1)
    __gpu_exit();
}
TEST(Unfinished, AfterASkip) {
  [] { GTEST_SKIP(); }();
  __gpu_exit();
}
TEST(Unfinished, DeathStatement) { EXPECT_DEATH(__gpu_exit(), ""); }

TEST(Finished, ByAnotherThread, .blocks = 2) {
  if (gridtest::thread_index() == 0)
    __gpu_exit();
}
TEST(Finished, AfterTheOthers) { EXPECT_EQ(positive(one), 1); }
TEST(Finished, ByDyingOfANullPointer) {
  EXPECT_EXIT(store(nullptr), testing::KilledBySignal(11), "");
}

/// The variable LEAVE names the one step in which every thread exits.
void step(const char *name) {
  if (const char *chosen = getenv("LEAVE"); chosen && strcmp(chosen, name) == 0)
    __gpu_exit();
}

struct Steps : testing::TestWithParam<int> {
  Steps() { step("constructor"); }
  ~Steps() override { step("destructor"); }
  void SetUp() override { step("SetUp"); }
  void TearDown() override { step("TearDown"); }
  static void SetUpTestSuite() { step("SetUpTestSuite"); }
  static void TearDownTestSuite() { step("TearDownTestSuite"); }
};
TEST_P(Steps, Run, .threads = 2) { step("body"); }
INSTANTIATE_TEST_SUITE_P(All, Steps, testing::Values((step("generator"), 1)));

struct World : testing::Environment {
  void SetUp() override { step("environment"); }
  void TearDown() override { step("environment's end"); }
};

[[gnu::constructor]] void begin() {
  testing::AddGlobalTestEnvironment(new World);
  step("global constructor");
}
[[gnu::destructor]] void end() { step("global destructor"); }

// The simulator has neither instruction.
TEST(Unsupported, Instruction) {
#ifdef __AMDGPU__
  asm volatile("s_sethalt 0");
#else
  asm volatile("pmevent 1;");
#endif
}
TEST(Unsupported, IsNoDeath) {
#ifdef __AMDGPU__
  EXPECT_DEATH(asm volatile("s_sethalt 0"), "");
#else
  EXPECT_DEATH(asm volatile("pmevent 1;"), "");
#endif
}
TEST(Unsupported, SparesTheNext) {}
TEST(Unsupported, HidesNoFailure) { FAIL(); }

} // namespace
