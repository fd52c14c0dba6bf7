// Every check fails on a NaN, whatever the floating-point flags. Each test of the suite Fails has
// one check, and is run on a NaN that is read from memory, one that is computed and a constant one.
#include <cmath>
#include <functional>
#include <gmock/gmock.h>
#include <gridtest/tensor.h>

namespace {

using namespace gridtest;
using namespace testing;

volatile uint32_t nan_bits = 0x7fc00000, least_bits = 1;
volatile float zero = 0, unit = 1;

float divide(float a, float b) { return a / b; }

struct Point {
  float x;
  bool operator==(const Point &other) const { return x == other.x; }
};

AssertionResult is_small(float x) {
  return x > 2 || x != x ? AssertionFailure() : AssertionSuccess();
}
MATCHER(IsItself, "") { return arg == arg; } // NOLINT(misc-redundant-expression)

template <class Source> struct Fails : Test {};
struct Stored;
struct Computed;
struct Constant;
using Sources = Types<Stored, Computed, Constant>;
TYPED_TEST_SUITE(Fails, Sources);

#define holding(value) tensor<float>({1}).values({value})
#define FAILS(name, ...)                                                                           \
  TYPED_TEST(Fails, name) {                                                                        \
    [[maybe_unused]] const float one = unit;                                                       \
    const float x =                                                                                \
        std::is_same_v<TypeParam, Stored>     ? __builtin_bit_cast(float, uint32_t{nan_bits})      \
        : std::is_same_v<TypeParam, Computed> ? divide(zero, zero)                                 \
                                              : std::numeric_limits<float>::quiet_NaN();           \
    __VA_ARGS__;                                                                                   \
  }

// NOLINTBEGIN(misc-redundant-expression)
FAILS(Eq, EXPECT_EQ(x, one))
FAILS(EqItself, EXPECT_EQ(x, x))
FAILS(Lt, EXPECT_LT(x, one))
FAILS(Le, EXPECT_LE(x, x))
FAILS(Gt, EXPECT_GT(one, x))
FAILS(Ge, EXPECT_GE(x, one))
FAILS(Ne, EXPECT_NE(x != x, true))
FAILS(True, EXPECT_TRUE(x <= one))
FAILS(False, EXPECT_FALSE(std::isnan(x)))
FAILS(FalseOfOpposite, EXPECT_FALSE(!(x > one)))
FAILS(Explicit, if (!(x < one)) ADD_FAILURE())
FAILS(FloatEq, EXPECT_FLOAT_EQ(x, x))
FAILS(DoubleEq, EXPECT_DOUBLE_EQ(x, one))
FAILS(Near, EXPECT_NEAR(x, one, 0.1))
FAILS(NearBound, EXPECT_NEAR(one, one, x))
FAILS(Fatal, ASSERT_NEAR(one, x, 1e30))
FAILS(FloatLe, EXPECT_PRED_FORMAT2(testing::FloatLE, x, one))
FAILS(DoubleLe, EXPECT_PRED_FORMAT2(testing::DoubleLE, x, one))
FAILS(Predicate, EXPECT_PRED2(std::less_equal<>(), x, x))
FAILS(OwnCheck, EXPECT_TRUE(is_small(x)))
FAILS(Close, EXPECT_CLOSE(x, one, relative(0.1)))
FAILS(CloseUlps, EXPECT_CLOSE(one, x, ulps(INT64_MAX)))
FAILS(CloseHalf, EXPECT_CLOSE(static_cast<_Float16>(x), one, absolute(2)))
FAILS(Bits, EXPECT_BITS_EQ(x, one))
FAILS(CloseOver,
      EXPECT_CLOSE_OVER(
          inputs(1.0F, 2.0F, 3), [&](float) { return x; }, [](double y) { return y; }, absolute(9)))
FAILS(ArrayEq, EXPECT_ARRAY_EQ(&x, &x, 1))
FAILS(ArrayClose, EXPECT_ARRAY_CLOSE(&x, &one, 1, absolute(0.1)))
FAILS(Memory, EXPECT_MEMORY_EQ(&x, &one, sizeof x))
FAILS(Vector, EXPECT_EQ(std::vector{x}, std::vector{one}))
FAILS(Pair, EXPECT_EQ(std::pair(x, 1), std::pair(x, 1)))
FAILS(OwnEquality, EXPECT_EQ(Point{x}, Point{x}))
FAILS(TensorEq, EXPECT_TENSOR_EQ(holding(x), holding(one)))
FAILS(TensorClose, EXPECT_TENSOR_CLOSE(holding(x), holding(one), absolute(9)))
FAILS(That, EXPECT_THAT(x, x))
FAILS(MatchEq, EXPECT_THAT(x, Eq(one)))
FAILS(MatchNe, EXPECT_THAT(x, Not(Ne(x))))
FAILS(MatchOrder, EXPECT_THAT(x, AnyOf(Lt(one), Le(one), Gt(one), Ge(one))))
FAILS(MatchFloatEq, EXPECT_THAT(x, AnyOf(FloatEq(x), DoubleEq(one), NanSensitiveFloatEq(one))))
FAILS(MatchNear,
      EXPECT_THAT(x, AnyOf(FloatNear(one, 9), DoubleNear(x, 9), NanSensitiveDoubleNear(one, 9))))
FAILS(MatchIsNan, EXPECT_THAT(x, Not(IsNan())))
FAILS(MatchEach, EXPECT_THAT(std::vector{x}, AnyOf(Each(one), Contains(x), ElementsAre(x))))
FAILS(MatchPointwise, EXPECT_THAT(std::vector{x}, Pointwise(FloatNear(9), {one})))
FAILS(OwnMatcher, EXPECT_THAT(x, IsItself()))
// NOLINTEND(misc-redundant-expression)

TEST(Holds, OfANan) {
  const float x = divide(zero, zero);
  EXPECT_NE(x, x);
  EXPECT_THAT(x, AllOf(IsNan(), NanSensitiveFloatEq(x)));
  EXPECT_CLOSE(x, x, ulps(0));
}

TEST(Holds, OfInfinitiesAndZeros) {
  const float infinity = divide(unit, zero);
  EXPECT_GT(infinity, std::numeric_limits<float>::max());
  EXPECT_EQ(infinity, std::numeric_limits<float>::infinity());
  EXPECT_LT(-infinity, -unit);
  EXPECT_EQ(-0.0F, zero);
  EXPECT_NEAR(unit, 1.05, 0.1);
}

TEST(Holds, OfDenormals) {
  const auto least = __builtin_bit_cast(float, uint32_t{least_bits});
  EXPECT_GT(least, zero);
  EXPECT_NEAR(least, 0x1p-149, 0);
}

} // namespace
