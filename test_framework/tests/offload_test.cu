// The library in clang's CUDA and HIP modes, where what a test calls must be marked for the device.
#include <gmock/gmock.h>
#include <gridtest/gridtest.h>

namespace {

__device__ unsigned filled[80];

__device__ void expect_even(uint64_t number) { ASSERT_EQ(number % 2, 0u) << "with " << number; }

TEST(Offload, HasGridsAndPhases, .blocks = 2, .threads = 40, .shared_bytes = 160, .phases = 2) {
  const unsigned mine = gridtest::index_in_block();
  SCOPED_TRACE(mine);
  __shared__ unsigned fixed[40];
  unsigned *const dynamic = gridtest::dynamic_shared<unsigned>();
  fixed[mine] = dynamic[mine] = mine;
  gridtest::barrier();
  EXPECT_EQ(fixed[39 - mine], 39 - mine);
  EXPECT_ARRAY_EQ(fixed, dynamic, 40);
  EXPECT_EQ(filled[gridtest::thread_index()]++, gridtest::phase());
  ASSERT_NO_FATAL_FAILURE(expect_even(gridtest::thread_count()));
}

class Fixture : public testing::Test {
protected:
  __device__ Fixture() { filled[1] = 5; }
  __device__ ~Fixture() override { filled[1] = 0; }
  __device__ static void SetUpTestSuite() { filled[0] = 77; }
  __device__ void SetUp() override { value_ = 1.5f; }

  float value_ = 0;
};

TEST_F(Fixture, IsSetUp) {
  EXPECT_EQ(filled[0] + filled[1], 82u);
  EXPECT_FLOAT_EQ(value_, 1.5f);
  EXPECT_CLOSE(value_, 1.5, gridtest::ulps(0));
  EXPECT_STREQ("a", "a");
  EXPECT_THAT(std::vector<int>(2, 5), testing::Each(testing::Gt(4)));
  EXPECT_EQ(testing::PrintToString(value_), "1.5");
}

template <class T> class Typed : public testing::Test {};
using Widths = testing::Types<char, double>;
TYPED_TEST_SUITE(Typed, Widths);
TYPED_TEST(Typed, HasItsGrid, .threads = sizeof(TypeParam)) {
  EXPECT_EQ(gridtest::thread_count(), sizeof(TypeParam));
}

class Valued : public testing::TestWithParam<std::tuple<int, bool>> {};
TEST_P(Valued, HasItsValue) { EXPECT_EQ(std::get<0>(GetParam()), 7); }
INSTANTIATE_TEST_SUITE_P(Two, Valued, testing::Combine(testing::Values(7), testing::Bool()));

TEST(OffloadDeathTest, Traps) { EXPECT_DEATH(__builtin_trap(), ""); }

struct Point {
  int x;
  __device__ bool operator==(Point other) const { return x == other.x; }
};

TEST(Offload, DISABLED_Fails, .threads = 2) { EXPECT_EQ(Point{1}, Point{2}) << "streamed " << 1.5; }

} // namespace
