// Tolerances at their boundaries, sweeps, and random numbers.
#include <gridtest/gridtest.h>

#include <math.h>

namespace {

using gridtest::absolute;
using gridtest::relative;
using gridtest::ulps;

template <class T> bool is_close(T actual, double expected, gridtest::Tolerance tolerance) {
  return testing::internal::Deviation<T>(actual, expected, tolerance).is_close();
}

template <class T> class Tolerance : public testing::Test {
protected:
  /// The gap between 1 and the next value, from each format's definition.
  static constexpr double k_epsilon = sizeof(T) == 8         ? 0x1p-52
                                      : sizeof(T) == 4       ? 0x1p-23
                                      : __is_same(T, __bf16) ? 0x1p-7
                                                             : 0x1p-10;
};
using Formats = testing::Types<_Float16, __bf16, float, double>;
TYPED_TEST_SUITE(Tolerance, Formats);

TYPED_TEST(Tolerance, HoldsUpToItsBound) {
  const double epsilon = TestFixture::k_epsilon;
  const TypeParam one = 1;
  EXPECT_CLOSE(one, 1 + 2 * epsilon, ulps(2));
  EXPECT_FALSE(is_close(one, 1 + 3 * epsilon, ulps(2)));
  EXPECT_CLOSE(one, 1 - epsilon, ulps(2));
  EXPECT_FALSE(is_close(one, 1 - epsilon, ulps(1)));
  EXPECT_CLOSE(one, 2, relative(0.5));
  EXPECT_FALSE(is_close(one, 0.5, relative(0.5)));
  EXPECT_CLOSE(one, 1.25, absolute(0.25));
  EXPECT_FALSE(is_close(one, 1.25, absolute(0.24)));
  EXPECT_CLOSE(one, 1.25, ulps(0) | absolute(0.25));
}

TYPED_TEST(Tolerance, HasRulesForSpecialValues) {
  const auto nan = static_cast<TypeParam>(NAN);
  const auto infinity = static_cast<TypeParam>(INFINITY);
  const gridtest::Tolerance any = ulps(INT64_MAX) | absolute(INFINITY);
  EXPECT_CLOSE(nan, -NAN, ulps(0));
  EXPECT_CLOSE(infinity, INFINITY, ulps(0));
  EXPECT_CLOSE(TypeParam(0), -0.0, ulps(0));
  EXPECT_BITS_EQ(nan, nan);
  EXPECT_FALSE(is_close(nan, 1, any));
  EXPECT_FALSE(is_close(TypeParam(1), NAN, any));
  EXPECT_FALSE(is_close(infinity, -INFINITY, any));
  EXPECT_FALSE(is_close(infinity, 1, any));
}

uint32_t visits[201];

TEST(Sweep, TakesEachInputOnce, .blocks = 2, .threads = 33, .phases = 2) {
  const auto visit = [](int x) { return static_cast<float>(++visits[x + 100]); };
  if (gridtest::phase() == 0)
    EXPECT_CLOSE_OVER(gridtest::inputs(-100, 100), visit, [](int) { return 1; }, ulps(0));
  else
    for (uint32_t count : visits)
      ASSERT_EQ(count, 1u);
}

TEST(Sweep, ReachesBothEnds, .threads = 1) {
  double seen[7];
  int count = 0;
  const auto note = [&](double x) { return seen[count++] = x; };
  EXPECT_CLOSE_OVER(
      gridtest::inputs(-DBL_MAX, DBL_MAX, 7), note, [](double x) { return x; }, ulps(0));
  ASSERT_EQ(count, 7);
  EXPECT_EQ(seen[0], -DBL_MAX);
  EXPECT_EQ(seen[3], 0);
  EXPECT_EQ(seen[6], DBL_MAX);
}

TEST(Sweep, PassesWhenThereAreMoreThanATallyTellsApart, .threads = 2) {
  const auto same = [](int x) { return static_cast<float>(x); };
#define ONE(n) EXPECT_CLOSE_OVER(gridtest::inputs(0, n), same, same, ulps(0));
#define FOUR(n) ONE(n##0) ONE(n##1) ONE(n##2) ONE(n##3)
#define SIXTEEN(n) FOUR(n##0) FOUR(n##1) FOUR(n##2) FOUR(n##3)
  SIXTEEN(1) SIXTEEN(2) SIXTEEN(3) SIXTEEN(4) FOUR(5)
}

TEST(Arrays, CompareOnlyTheGivenCount) {
  const int a[] = {1, 2, 3}, b[] = {1, 2, 4};
  EXPECT_ARRAY_EQ(a, b, 2);
  EXPECT_ARRAY_EQ(a + 2, b + 2, 0);
  EXPECT_MEMORY_EQ(a, b, 2 * sizeof(int));
}

TEST(Errno, IsEachThreadsOwnAndIsCleared, .threads = 70) {
  errno = static_cast<int>(gridtest::thread_index());
  gridtest::barrier();
  EXPECT_ERRNO_EQ(static_cast<int>(gridtest::thread_index()));
  EXPECT_ERRNO_EQ(0);
}

TEST(Random, DependsOnTheStreamAlone, .threads = 40) {
  EXPECT_EQ(gridtest::Random()(), gridtest::Random(gridtest::thread_index())());
  EXPECT_NE(gridtest::Random()(), gridtest::Random(gridtest::thread_index() + 1)());
}

TEST(Random, CoversItsRangeAndNoMore, .threads = 1) {
  gridtest::Random random;
  unsigned seen = 0;
  for (int i = 0; i < 200; ++i) {
    seen |= 1u << (random.uniform(-2, 2) + 3);
    const float real = random.uniform(-1.0f, 3.0f);
    ASSERT_TRUE(real >= -1 && real <= 3) << real;
  }
  EXPECT_EQ(seen, 0b111110u);
}

// grid_test.cpp has the same names.
int helper() { return 2; }
int twin_value = 0;
class Twin : public testing::Test {
protected:
  static void SetUpTestSuite() { twin_value = helper(); }
};
TEST_F(Twin, UsesItsOwnHelperAndSetUp) { EXPECT_EQ(twin_value, 2); }
class ValueTwin : public testing::TestWithParam<double> {};
TEST_P(ValueTwin, GetsItsOwnValues) { EXPECT_EQ(GetParam(), 2.0); }
INSTANTIATE_TEST_SUITE_P(One, ValueTwin, testing::Values(2.0));

} // namespace
