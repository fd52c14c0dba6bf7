// Tests that fail in ways that only Gridtest has. failures.out has what they must print.
#include <gmock/gmock.h>
#include <gridtest/gridtest.h>

#include <math.h>
#include <variant>

namespace {

using gridtest::thread_index;

TEST(Threads, All, .blocks = 256, .threads = 256) {
  EXPECT_EQ(thread_index(), gridtest::thread_count());
}

TEST(Threads, LastAlone, .blocks = {4, 2, 2}, .threads = {5, 3, 2}) {
  EXPECT_LT(thread_index(), gridtest::thread_count() - 1);
}

TEST(Threads, OneLane, .blocks = 4, .threads = 128) { EXPECT_NE(thread_index() % 64, 31u); }
TEST(Threads, OneBlock, .blocks = 4, .threads = 70) { EXPECT_NE(__gpu_block_id_x(), 2u); }
TEST(Threads, Range, .blocks = 4, .threads = 64) { EXPECT_FALSE(thread_index() - 60 < 10); }
TEST(Threads, WithinABlock, .blocks = 2, .threads = 64) {
  EXPECT_FALSE(thread_index() > 64 && thread_index() % 3 == 0);
}

TEST(Threads, AreCountedOnceInALoop, .blocks = 2, .threads = 50) {
  for (uint64_t i = 0; i < 4; ++i) {
    SCOPED_TRACE(i);
    EXPECT_GE(thread_index() % 10, i) << "thread " << thread_index();
  }
}

TEST(Threads, Diverge, .threads = 64) {
  if (thread_index() % 2 == 1)
    ADD_FAILURE() << "odd";
  else
    ASSERT_STREQ("even", thread_index() < 10 ? "even" : "late");
  EXPECT_EQ(HasFailure(), thread_index() % 2 == 1);
}

TEST(Skips, Some, .threads = 64) {
  if (thread_index() >= 8)
    GTEST_SKIP() << "too many";
}

TEST(Skips, AllButOneThatFails, .threads = 64) {
  if (thread_index() != 5)
    GTEST_SKIP();
  FAIL();
}

TEST(Phases, StopAtAFatalFailure, .threads = 2, .phases = 4) {
  EXPECT_NE(gridtest::phase(), 0u);
  ASSERT_LT(gridtest::phase(), 2u);
}

TEST(Sweep, NamesTheSize, .threads = gridtest::sweep(32, 33)) { EXPECT_LT(thread_index(), 32u); }

TEST(Grid, Empty, .threads = 0) {}
TEST(Grid, Negative, .blocks = {1, -1}) {}
TEST(Grid, NoPhases, .phases = 0) {}

TEST(Tolerance, Fails) {
  EXPECT_CLOSE(1.0f, 1 + 2 * FLT_EPSILON, gridtest::ulps(1));
  EXPECT_CLOSE(1.5, 1.0, gridtest::relative(0.25) | gridtest::absolute(0.25));
  EXPECT_CLOSE(_Float16(1), 1.25, gridtest::absolute(0.125));
  EXPECT_CLOSE(__bf16(3), 3.03125, gridtest::ulps(1));
  EXPECT_CLOSE(FLT_MAX, INFINITY, gridtest::ulps(1));
  EXPECT_CLOSE(NAN, 0, gridtest::absolute(INFINITY));
  EXPECT_BITS_EQ(0.0f, -0.0f);
  ASSERT_CLOSE(0.0, 1e-300, gridtest::relative(0.5));
  ADD_FAILURE() << "went on";
}

/// Wrong by a growing amount on the multiples of 100, and most of all on 700.
float bumpy(int x) { return static_cast<float>(x + (x == 700 ? 50 : x % 100 == 0 ? x / 100 : 0)); }
double straight(int x) { return x; }

TEST(Tolerance, SweepFindsTheWorst, .blocks = 3, .threads = 40) {
  EXPECT_CLOSE_OVER(gridtest::inputs(0, 1000), bumpy, straight, gridtest::absolute(2.5));
}

TEST(Tolerance, SweepThatThreadsMiss, .blocks = 2, .threads = 40) {
  if (thread_index() == 0)
    EXPECT_CLOSE_OVER(gridtest::inputs(0, 99), bumpy, straight, gridtest::ulps(0));
  for (uint64_t pass = 0; pass < (thread_index() == 70 ? 2 : 3); ++pass)
    EXPECT_CLOSE_OVER(gridtest::inputs(1, 99), bumpy, straight, gridtest::ulps(0));
  for (int pass = 0; pass < 3; ++pass)
    EXPECT_CLOSE_OVER(gridtest::inputs(2, 99), bumpy, straight, gridtest::ulps(0));
}

TEST(Random, IsTheSameOnEveryDevice) { FAIL() << "drew " << gridtest::Random(3)(); }

TEST(Arrays, Fail) {
  int counting[12];
  const int zeros[12] = {};
  for (int i = 0; i < 12; ++i)
    counting[i] = i;
  EXPECT_ARRAY_EQ(counting, zeros, 12);
  const float thirds[] = {0, 1.0f / 3, 2.0f / 3};
  const double rounded[] = {0, 0.3333333, 0.6};
  EXPECT_ARRAY_CLOSE(thirds, rounded, 3, gridtest::absolute(1e-6));
  EXPECT_MEMORY_EQ("abcd", "abcD", 4);
  errno = ERANGE;
  EXPECT_ERRNO_EQ(EDOM);
}

#define RETURNS(statement)                                                                         \
  [&] {                                                                                            \
    statement;                                                                                     \
    puts("went on");                                                                               \
  }()

TEST(Arrays, FailFatally) {
  const float zero[] = {0}, one[] = {1};
  RETURNS(ASSERT_ARRAY_EQ(zero, one, 1));
  RETURNS(ASSERT_ARRAY_CLOSE(zero, one, 1, gridtest::ulps(1)));
  RETURNS(ASSERT_MEMORY_EQ(zero, one, 3));
  RETURNS(ASSERT_BITS_EQ(zero[0], one[0]));
  RETURNS(ASSERT_ERRNO_EQ(EDOM));
  RETURNS(ASSERT_CLOSE_OVER(gridtest::inputs(100, 100), bumpy, straight, gridtest::ulps(0)));
}

TEST(Matchers, ThatGoogleTestWordsOtherwise) {
  using namespace testing;
  const std::vector<int> numbers{1, 2};
  const float reals[] = {1, 2.5f};
  EXPECT_THAT(numbers, UnorderedElementsAre(1, Lt(2)));
  EXPECT_THAT(numbers, UnorderedElementsAreArray({2, 2}));
  EXPECT_THAT(numbers, ContainerEq(std::vector<int>{1}));
  EXPECT_THAT(numbers, Property(&std::vector<int>::empty, IsTrue()));
  EXPECT_THAT(reals, Pointwise(FloatNear(0.25f), {1.0f, 2.0f}));
  EXPECT_THAT(std::make_pair(1, 2), Key(ResultOf([](int x) { return x + 1; }, 3)));
  EXPECT_THAT(1, Truly([](int x) { return x == 0; }));
  EXPECT_THAT(1, IsFalse());
  EXPECT_THAT(1.0, AnyOf(IsNan(), NanSensitiveDoubleEq(NAN)));
  EXPECT_THAT("a", AnyOf(StrEq("A"), StrNe("a"), StrCaseNe("A")));
  EXPECT_THAT(nullptr, NotNull());
}

enum class Scoped : signed char { Low = -2, Zero = 0 };
enum Small : unsigned char { k_letter = 65 };

TEST(Values, ThatGoogleTestPrintsOtherwise) {
  EXPECT_EQ(Scoped::Low, Scoped::Zero);
  EXPECT_NE(k_letter, k_letter);
  EXPECT_EQ(_Float16(0.1), _Float16(65504));
  EXPECT_EQ(__bf16(-2.5f), __bf16(0.1f));
  EXPECT_EQ(0.1 + 0.2, 0.3);
  EXPECT_NE((std::variant<int, bool>(true)), (std::variant<int, bool>(true)));
  EXPECT_NEAR(1e20, 1.5e20, 1);
  ADD_FAILURE() << "\033[2J";
  RecordProperty("name", "mine");
}

} // namespace
