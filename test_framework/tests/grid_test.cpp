// What a test can rely on about its grid, its fixture and its launches.
#include <gridtest/gridtest.h>

namespace {

using gridtest::phase;
using gridtest::thread_count;
using gridtest::thread_index;

void count(uint32_t &counter) { __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED); }

TEST(Grid, IsTheTestsOwn, .blocks = {2, 3}, .threads = {4, 2, 3}) {
  EXPECT_EQ(__gpu_num_blocks_y(), 3u);
  EXPECT_EQ(__gpu_num_threads_z(), 3u);
  EXPECT_EQ(thread_count(), 144u);
}

// The loader is given three threads.
TEST(Grid, IsOtherwiseTheLoaders) { EXPECT_EQ(thread_count(), 3u); }
TEST(Grid, IsNeverHalfOfEach, .blocks = 2) { EXPECT_EQ(thread_count(), 2u); }
TEST(GridDeathTest, IsOneThread) { EXPECT_DEATH(abort(), ""); }

uint32_t filled[3 * 70];

TEST(Phases, AreABarrierForTheGrid, .blocks = 3, .threads = 70, .phases = 2) {
  if (phase() == 0)
    filled[thread_index()] = thread_index() + 1;
  else
    EXPECT_EQ(filled[thread_count() - 1 - thread_index()], thread_count() - thread_index());
}

TEST(Phases, StartAgainAtZero) { EXPECT_EQ(phase(), 0u); }

TEST(Barrier, OrdersDynamicSharedMemory, .blocks = 2, .threads = gridtest::k_warp_edges,
     .shared_bytes = 129 * sizeof(uint64_t)) {
  auto *const shared = gridtest::dynamic_shared<uint64_t>();
  const uint32_t mine = gridtest::index_in_block();
  const uint32_t other = gridtest::block_size() - 1 - mine;
  shared[mine] = thread_index();
  gridtest::barrier();
  EXPECT_EQ(shared[other], thread_index() - mine + other);
}

// Together they have four times what a block can.
#define HUNGRY_TEST(number)                                                                        \
  TEST(SharedMemory, Takes32KiB##number, .threads = 64) {                                          \
    [[clang::loader_uninitialized]] static __gpu_local int words[8192];                            \
    words[thread_index() * 128] = (number) + thread_index();                                       \
    gridtest::barrier();                                                                           \
    EXPECT_EQ(words[(63 - thread_index()) * 128],                                                  \
              (number) + 63 - static_cast<int>(thread_index()));                                   \
  }
HUNGRY_TEST(1)
HUNGRY_TEST(2)
HUNGRY_TEST(3)
HUNGRY_TEST(4)
HUNGRY_TEST(5)
HUNGRY_TEST(6)
HUNGRY_TEST(7)
HUNGRY_TEST(8)

TEST(Stack, CanBeLarger, .threads = 2, .stack_bytes = 48 << 10) {
  volatile char large[40 << 10];
  large[thread_index() << 15] = 7;
  EXPECT_EQ(large[thread_index() << 15], 7);
}

uint32_t suite_set_ups, set_ups, tear_downs;

class PerThread : public testing::Test {
protected:
  static void SetUpTestSuite() { count(suite_set_ups); }
  static void TearDownTestSuite() {
    EXPECT_EQ(thread_count(), 1u);
    EXPECT_EQ(suite_set_ups, 1u);
    EXPECT_EQ(set_ups, 80u);
    EXPECT_EQ(tear_downs, 80u);
  }
  void SetUp() override { count(set_ups); }
  void TearDown() override { count(tear_downs); }

  uint64_t owner_ = thread_index();
};

TEST_F(PerThread, HasAFixtureEach, .blocks = 2, .threads = 40) {
  EXPECT_EQ(owner_, thread_index());
}

class LargerThanTheStack : public testing::Test {
protected:
  volatile char bytes_[100 << 10];
};

TEST_F(LargerThanTheStack, IsOnTheHeap) {
  bytes_[0] = 1;
  bytes_[sizeof bytes_ - 1] = 2;
  EXPECT_EQ(bytes_[0] + bytes_[sizeof bytes_ - 1], 3);
}

template <class T> class TypedGrid : public testing::Test {};
using Widths = testing::Types<short, double>;
TYPED_TEST_SUITE(TypedGrid, Widths);
TYPED_TEST(TypedGrid, MayDependOnTheType, .threads = sizeof(TypeParam)) {
  EXPECT_EQ(thread_count(), sizeof(TypeParam));
}

template <class T> class PatternGrid : public testing::Test {};
TYPED_TEST_SUITE_P(PatternGrid);
TYPED_TEST_P(PatternGrid, IsItsOwn, .blocks = 5) { EXPECT_EQ(thread_count(), 5u); }
REGISTER_TYPED_TEST_SUITE_P(PatternGrid, IsItsOwn);
INSTANTIATE_TYPED_TEST_SUITE_P(Widths, PatternGrid, Widths);

class ValueGrid : public testing::TestWithParam<int> {};
TEST_P(ValueGrid, GivesEveryThreadTheValue, .blocks = 2, .threads = gridtest::sweep(1, 33)) {
  EXPECT_EQ(GetParam(), 42);
}
INSTANTIATE_TEST_SUITE_P(One, ValueGrid, testing::Values(42));

// numbers_test.cpp has the same names.
int helper() { return 1; }
int twin_value = 0;
class Twin : public testing::Test {
protected:
  static void SetUpTestSuite() { twin_value = helper(); }
};
TEST_F(Twin, UsesItsOwnHelperAndSetUp) { EXPECT_EQ(twin_value, 1); }
class ValueTwin : public testing::TestWithParam<int> {};
TEST_P(ValueTwin, GetsItsOwnValues) { EXPECT_EQ(GetParam(), 1); }
INSTANTIATE_TEST_SUITE_P(One, ValueTwin, testing::Values(1));

} // namespace
