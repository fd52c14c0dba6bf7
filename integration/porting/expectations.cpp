// Statements that are expected to fail, to throw or to die. The disabled tests must fail.
#include <gmock/gmock.h>
#include <gridtest/gridtest.h>
#include <gtest/gtest-spi.h>

namespace {

using testing::HasSubstr;

volatile int two = 2;

int checked(int number) {
  if (number > 3)
    throw std::out_of_range("too far");
  return number;
}

void asserts() { ASSERT_EQ(two, 3); }

void die(const char *text) {
  fputs(text, stderr);
  abort();
}

TEST(Failures, AreTakenAside) {
  EXPECT_NONFATAL_FAILURE(EXPECT_EQ(two, 3) << "streamed", "Which is: 2\n  3\nstreamed");
  EXPECT_FATAL_FAILURE(asserts(), "Expected equality");
  EXPECT_FATAL_FAILURE_ON_ALL_THREADS(FAIL(), "");
  EXPECT_NONFATAL_FAILURE(EXPECT_NONFATAL_FAILURE(SUCCEED(), ""), "Actual: 0 failures");
  EXPECT_FALSE(HasFailure());
}

TEST(Failures, OfALaunchToo) {
  EXPECT_NONFATAL_FAILURE(gridtest::launch({.threads = 4}, [] { ADD_FAILURE(); }), "all 4 threads");
  EXPECT_FATAL_FAILURE(gridtest::launch({.threads = 4}, [] { asserts(); }), "all 4 threads");
  EXPECT_FALSE(HasFailure());
}

TEST(Failures, ExplainTheirMatchers) {
  const std::vector<int> numbers{1, 1};
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(numbers, testing::IsSupersetOf({1, two + 0})),
                          "is a superset of:\n#0, which is equal to 1\n#1, which is equal to 2\n"
                          "  Actual: { 1, 1 }, where no element is left for matcher #1");
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(1.5, testing::DistanceFrom(1., testing::Lt(0.25))),
                          "whose distance is 0.5");
}

TEST(DISABLED_Failures, None) { EXPECT_NONFATAL_FAILURE(EXPECT_EQ(two, 2), ""); }
TEST(DISABLED_Failures, Two) { EXPECT_NONFATAL_FAILURE((ADD_FAILURE(), ADD_FAILURE()), ""); }
TEST(DISABLED_Failures, OtherKind) { EXPECT_NONFATAL_FAILURE(asserts(), ""); }
TEST(DISABLED_Failures, OtherText) { EXPECT_FATAL_FAILURE(asserts(), "unsaid"); }
TEST(DISABLED_Failures, Skip) { EXPECT_FATAL_FAILURE(GTEST_SKIP(), ""); }
TEST(DISABLED_Failures, Trap) { EXPECT_FATAL_FAILURE((asserts(), __builtin_trap()), ""); }
TEST(DISABLED_Failures, OnAGrid, .threads = 2) { EXPECT_FATAL_FAILURE(asserts(), ""); }
TEST(DISABLED_Failures, Later) {
  EXPECT_FATAL_FAILURE(asserts(), "");
  ADD_FAILURE() << "afterwards";
}

TEST(Throws, ThatAreNotReached) {
  int result = 0;
  try {
    result = checked(two);
  } catch (const std::exception &error) {
    FAIL() << error.what();
  }
  EXPECT_NO_THROW(result += checked(two));
  EXPECT_EQ(result, 4);
}

TEST(Throws, ThatAreExpectedSkip) { EXPECT_THROW(checked(2 * two), std::out_of_range); }
TEST(Throws, ThatAreAssertedSkipAtOnce) {
  ASSERT_ANY_THROW(checked(2 * two)) << "streamed";
  FAIL();
}

TEST(DISABLED_Throws, Reached) { EXPECT_NO_THROW(checked(2 * two)); }
TEST(DISABLED_Throws, SkipHidesNoFailure) {
  EXPECT_ANY_THROW(checked(2 * two));
  EXPECT_EQ(two, 3);
}

struct Tagged {
  virtual ~Tagged() = default;
  long tag = 0;
};
struct Second : Tagged, std::runtime_error {
  Second() : std::runtime_error("a second base") {}
};

TEST(ThrowsDeathTest, NameWhatWasThrown) {
  EXPECT_DEATH(checked(2 * two), "expectations.cpp:[0-9]+: std::out_of_range was thrown: too far");
  EXPECT_DEATH(throw Second(), "Second was thrown: a second base");
  EXPECT_DEATH(throw "words", "char const\\* was thrown: words");
  EXPECT_DEATH(throw 1, "int was thrown\\.");
}

TEST(MatchersDeathTest, JudgeTheOutput) {
  EXPECT_DEATH(die("first"), testing::Eq("first"));
  EXPECT_DEATH(die("between"), "betw");
  EXPECT_DEATH(die("a+b"), testing::AllOf(HasSubstr("a+"), testing::Not(HasSubstr("first"))));
}

TEST(MatchersDeathTest, CanBeExpectedToFail) {
  EXPECT_NONFATAL_FAILURE(EXPECT_DEATH(die("said"), HasSubstr("unsaid")),
                          "has substring \"unsaid\"");
  EXPECT_NONFATAL_FAILURE(EXPECT_DEATH((void)0, testing::_), "failed to die");
}

TEST(DISABLED_MatchersDeathTest, OtherOutput) { EXPECT_DEATH(die("said"), HasSubstr("unsaid")); }

} // namespace
