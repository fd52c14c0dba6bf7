// Each kind of death, between tests that pass. DIE_IN names a part outside the tests that dies too.
#include <gridtest/gridtest.h>

#include <assert.h>

namespace {

bool is_chosen(const char *part) { return getenv("DIE_IN") && strcmp(getenv("DIE_IN"), part) == 0; }

void die_in(const char *part) {
  if (is_chosen(part))
    __builtin_trap();
}

struct Global {
  Global() { die_in("constructor"); }
  ~Global() { die_in("destructor"); }
} global;

int set_ups = 0;

struct Database : testing::Environment {
  void SetUp() override {
    puts("environment is up");
    ++set_ups;
    die_in("environment");
    ASSERT_FALSE(is_chosen("environment-check"));
    if (is_chosen("environment-skip"))
      GTEST_SKIP();
  }
  void TearDown() override { die_in("environment-tear-down"); }
};

// These pass only if a new worker has repeated the set-up, once.
#define SURVIVOR(name)                                                                             \
  TEST(Deaths, After##name) { EXPECT_EQ(set_ups, 1); }

#define DEATH(name, statement, ...)                                                                \
  TEST(Deaths, name, __VA_ARGS__) {                                                                \
    puts("printed in " #name);                                                                     \
    ADD_FAILURE() << "failed in " #name;                                                           \
    statement;                                                                                     \
  }                                                                                                \
  SURVIVOR(name)

volatile int never = 0;

void spin() {
  while (!never) {
  }
}

[[gnu::noinline]] int recurse(int depth) {
  volatile char frame[256];
  frame[depth % 256] = 1;
  return never ? 0 : recurse(depth + 1) + frame[depth % 256];
}

SURVIVOR(Nothing)
DEATH(Trap, __builtin_trap())
DEATH(Abort, abort())
DEATH(Assert, assert(never))
DEATH(BadAccess, *reinterpret_cast<volatile int *>(16) = 1)
DEATH(StackOverflow, never = recurse(0))
DEATH(Exit, exit(0))
DEATH(Timeout, spin(), .timeout_s = 1)
DEATH(TooManyThreads, , .threads = 2048)
DEATH(TooMuchSharedMemory, , .shared_bytes = 1 << 20)

template <int Stage> class Fixture : public testing::Test {
protected:
  Fixture() { die_if(0); }
  ~Fixture() override { die_if(3); }
  void SetUp() override { die_if(1); }
  void TearDown() override { die_if(2); }
  static void die_if(int stage) {
    if (stage == Stage)
      abort();
  }
};
using InConstructor = Fixture<0>;
using InSetUp = Fixture<1>;
using InTearDown = Fixture<2>;
using InDestructor = Fixture<3>;
TEST_F(InConstructor, Dies) {}
TEST_F(InSetUp, Dies) {}
TEST_F(InTearDown, Dies) {}
TEST_F(InDestructor, Dies) {}

int suite_set_ups = 0;

class Shared : public testing::TestWithParam<int> {
protected:
  static void SetUpTestSuite() {
    ++suite_set_ups;
    die_in("suite");
    EXPECT_FALSE(is_chosen("suite-check"));
  }
  static void TearDownTestSuite() { die_in("suite-tear-down"); }
};
TEST_P(Shared, IsSetUpAgain) {
  EXPECT_EQ(suite_set_ups, 1);
  assert(GetParam() != 2);
}
INSTANTIATE_TEST_SUITE_P(Three, Shared, (die_in("generator"), testing::Values(1, 2, 3)));

TEST(Stuck, AtABarrier, .threads = 128) {
  ASSERT_NE(gridtest::thread_index() % 50, 7u);
  gridtest::barrier();
}

TEST(Stuck, OnAFlag, .threads = 128) {
  static volatile bool ready = false;
  if (gridtest::thread_index() == 0) {
    ASSERT_TRUE(never);
    ready = true;
  }
  while (!ready) {
  }
}

TEST(Stuck, ThenFaults, .threads = 128) {
  ASSERT_GE(gridtest::thread_index(), 64u);
  gridtest::barrier();
  __builtin_trap();
}

TEST(Hostile, SendsNonsense) { __gridtest_send_message("nonsense, nonsense", 18); }

TEST(Hostile, FailsWithoutEnd) {
  for (int i = 0; i < 1500; ++i)
    ADD_FAILURE();
}

TEST(Hostile, FailsInTooManyPlaces, .threads = 2) {
  for (int line = 1; line <= 70; ++line)
    ADD_FAILURE_AT("many.cpp", line);
}

TEST(Hostile, FailsWithEveryByte) {
  char bytes[256];
  for (int i = 0; i < 256; ++i)
    bytes[i] = static_cast<char>(i);
  RecordProperty(std::string(bytes, 256), std::string(bytes, 256));
  FAIL() << std::string(bytes, 256) << "\xEF\xBF\xBF\xED\xA0\x80";
}

TEST(Waits, Before) {}
TEST(Waits, ForASignal, .timeout_s = 0) {
  puts("waiting");
  spin();
}
TEST(Waits, After) {}

// The simulator's checkers fail these.
TEST(Findings, Leak) {
  void *volatile block = malloc(24);
  EXPECT_TRUE(block);
}
TEST(Findings, None) { free(malloc(24)); }

} // namespace

int main() {
  die_in("main");
  if (is_chosen("main-returns"))
    return 0;
  testing::AddGlobalTestEnvironment(new Database);
  return RUN_ALL_TESTS();
}
