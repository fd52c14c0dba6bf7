// Uses each part of the interface that release 0.1.0 documented. Every test passes.
#include <gmock/gmock.h>
#include <gridtest/gridtest.h>
#include <gridtest/kernel.h>
#include <gridtest/tensor.h>

#include <errno.h>
#include <stdlib.h>

namespace {

TEST(Grid, Reverses, .blocks = 2, .threads = 64, .shared_bytes = 64 * sizeof(uint64_t), .phases = 2,
     .timeout_s = 20, .stack_bytes = 8192) {
  auto *shared = gridtest::dynamic_shared<uint64_t>();
  const uint64_t mine = gridtest::index_in_block();
  shared[mine] = mine + gridtest::phase();
  gridtest::barrier();
  EXPECT_EQ(shared[63 - mine], 63 - mine + gridtest::phase());
  EXPECT_EQ(gridtest::thread_count(), 2 * gridtest::block_size());
}

TEST(Grid, Sweeps, .threads = gridtest::sweep(1, 33)) {
  EXPECT_LE(gridtest::Random().uniform(1, 6), 6);
  EXPECT_LT(gridtest::thread_index(), 33U);
}

class Fixture : public testing::TestWithParam<int> {
protected:
  void SetUp() override { answer = ANSWER; }
  int answer = 0;
};
TEST_P(Fixture, Sees) { ASSERT_GT(answer, GetParam()); }
INSTANTIATE_TEST_SUITE_P(Small, Fixture, testing::Values(1, 2));

template <class T> class Typed : public testing::Test {};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(Typed, Reals);
TYPED_TEST(Typed, IsClose) { EXPECT_CLOSE(TypeParam(1) / 3, 1.0 / 3, gridtest::ulps(1)); }

TEST(Checks, Pass) {
  SCOPED_TRACE("a trace");
  const int values[] = {1, 2}, same[] = {1, 2};
  EXPECT_ARRAY_EQ(values, same, 2);
  EXPECT_MEMORY_EQ(values, same, sizeof(values));
  EXPECT_THAT(values, testing::ElementsAre(1, testing::Gt(1)));
  EXPECT_BITS_EQ(0.5F, 1.0F / 2);
  EXPECT_NEAR(1.0, 1.1, 0.2);
  EXPECT_STRCASEEQ("a", "A");
  errno = EDOM;
  EXPECT_ERRNO_EQ(EDOM);
  EXPECT_EXIT(exit(3), testing::ExitedWithCode(3), "");
}

TEST(Tensors, Compare) {
  const gridtest::Tensor expected = gridtest::tensor<float>({2}).values({0, 2});
  const gridtest::Tensor got =
      gridtest::tensor<float>({2}).formula([](int64_t i) { return 2 * i; });
  EXPECT_TENSOR_EQ(got, expected);
  EXPECT_TENSOR_CLOSE(got, expected, gridtest::ulps(1) | gridtest::absolute(0.1));
}

gridtest::Refusal copy_shapes(gridtest::KernelContext &context) {
  context.add_output(context.input(0).type, context.input(0).shape);
  return {};
}
void copy_run(const gridtest::KernelContext &context) {
  context.write<float>(0)[0] = context.read<float>(0)[0];
}
GRIDTEST_KERNEL(copy_first, .shapes = copy_shapes, .run = copy_run);

[[gnu::used]] int counter;
BENCHMARK(Counter, Rises) {
  state.set_items_per_iteration(1);
  for ([[maybe_unused]] auto _ : state)
    ++counter;
}

} // namespace
