// Mistakes that would keep a test from running, each of which must fail the run instead.
#include <gridtest/gridtest.h>

namespace {

class NeverInstantiated : public testing::TestWithParam<int> {};
TEST_P(NeverInstantiated, Test) {}

class NoValues : public testing::TestWithParam<int> {};
TEST_P(NoValues, Test) {}
INSTANTIATE_TEST_SUITE_P(Empty, NoValues, testing::Range(1, 1));

class BadNames : public testing::TestWithParam<int> {};
TEST_P(BadNames, Test) {}
INSTANTIATE_TEST_SUITE_P(Twice, BadNames, testing::Values(1, 1), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Minus, BadNames, testing::Values(-1), testing::PrintToStringParamName());

template <class T> class NoTypes : public testing::Test {};
TYPED_TEST_SUITE_P(NoTypes);
TYPED_TEST_P(NoTypes, Test) {}
REGISTER_TYPED_TEST_SUITE_P(NoTypes, Test);

template <class T> class Partial : public testing::Test {};
TYPED_TEST_SUITE_P(Partial);
TYPED_TEST_P(Partial, Listed) {}
TYPED_TEST_P(Partial, Forgotten) {}
REGISTER_TYPED_TEST_SUITE_P(Partial, Listed);
INSTANTIATE_TYPED_TEST_SUITE_P(Int, Partial, int);

class Mixed : public testing::Test {};
TEST_F(Mixed, WithFixture) {}
TEST(Mixed, Without) {}

BENCHMARK(Benchmark, WithoutALoop) {}

TEST(Death, OnManyThreads, .threads = 2) { EXPECT_DEATH(abort(), ""); }
TEST(Death, WithABadPattern) { EXPECT_DEATH(abort(), "("); }

} // namespace
