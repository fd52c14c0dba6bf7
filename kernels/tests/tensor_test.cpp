// Every test of the suite Tensors passes, and every test of Faulty fails. Files has the loader's
// working folder as its input.
#include <gridtest/tensor.h>

using namespace gridtest;

namespace {

constexpr int32_t k_poison = static_cast<int32_t>(0xa5a5a5a5);

TEST(Tensors, HoldTheirFormulaOrValues) {
  const Tensor squares = tensor<int32_t>({2, 3}).formula([](int64_t i) { return i * i; });
  EXPECT_TRUE(squares.type() == ElementType::Int32);
  EXPECT_EQ(squares.shape()[-1], 3);
  EXPECT_EQ(squares.data<int32_t>()[5], 25);
  EXPECT_TENSOR_EQ(squares, tensor<int32_t>({2, 3}).values({0, 1, 4, 9, 16, 25}));
  EXPECT_EQ(tensor<int32_t>({}).values({7}).count(), 1);
  EXPECT_EQ(tensor<int32_t>({4, 0}).output().count(), 0);
}

TEST(Tensors, AreRandomWithinTheirRange) {
  const Tensor dice = tensor<int32_t>({64}).random(1, -1, 2);
  unsigned seen = 0;
  for (int index = 0; index < 64; ++index)
    seen |= 1U << (dice.data<int32_t>()[index] + 1);
  EXPECT_EQ(seen, 15U);
  // From SplitMix64 as it is published, worked out in Python.
  EXPECT_TENSOR_EQ(tensor<uint64_t>({1}).random(0),
                   tensor<uint64_t>({1}).values({0xa706dd2f4d197e6f}));
  const Tensor reals = tensor<float>({1}).random(0);
  EXPECT_FLOAT_EQ(*reals.data<float>(), 0.304896973F);
}

TEST(Tensors, AreCloseWithinAnyBound) {
  const float nan = __builtin_nanf(""), infinity = __builtin_inff();
  const Tensor expected = tensor<float>({4}).values({1, 0.0F, nan, infinity});
  const Tensor actual = tensor<float>({4}).values({1 + 0x1p-22F, -0.0F, -nan, infinity});
  EXPECT_TENSOR_CLOSE(actual, expected, ulps(2));
  EXPECT_TENSOR_CLOSE(actual, expected, ulps(1) | relative(0x1p-22));
  EXPECT_TENSOR_CLOSE(actual, expected, absolute(0x1p-22));
}

void copy_with(KernelCall &call, int fault) {
  call.input(tensor<int32_t>({2, 2}).values({1, 2, 3, k_poison})).attribute("fault", fault);
  call.expect(tensor<int32_t>({2, 2}).values({1, 2, 3, k_poison}));
}

TEST(Tensors, DriveAKernel, .blocks = 2, .threads = 3, .phases = 4) {
  EXPECT_NE(find_kernel("copy"), nullptr);
  EXPECT_EQ(find_kernel("cop"), nullptr);
  test_kernel("copy", [](KernelCall &call) { copy_with(call, 0); });
  test_kernel("copy", [](KernelCall &call) { call.expect_refusal("input-count"); });
}

TEST(Faulty, Mismatches) {
  const Tensor got = tensor<float>({2, 3}).values({0, 1.5, 2, 3, 4, 9});
  EXPECT_TENSOR_CLOSE(got, tensor<float>({2, 3}).values({0, 1, 2, 3, 4.25, 5}), absolute(0.25));
  EXPECT_TENSOR_EQ(got, tensor<float>({3, 2}).random(0));
  EXPECT_TENSOR_EQ(got, tensor<int32_t>({2, 3}).random(0));
}

TEST(Faulty, UnwrittenWhereNanIsExpected) {
  const Tensor out = tensor<float>({1}).output();
  EXPECT_TENSOR_EQ(out, tensor<float>({1}).values({__builtin_nanf("")}));
}

TEST(Faulty, NeverChecked) {
  const Tensor in = tensor<int32_t>({1}).values({1}), out = tensor<int32_t>({2}).output();
  *in.data<int32_t>() = 2;
  out.data<int32_t>()[0] = out.data<int32_t>()[2] = 0;
}

/// The faults are those of faulty_kernels.cpp.
TEST(Faulty, Kernels, .blocks = 2, .threads = 3, .phases = 4) {
  test_kernel("copy", [](KernelCall &call) { copy_with(call, 1); });
  test_kernel("copy", [](KernelCall &call) { copy_with(call, 2); });
  test_kernel("copy", [](KernelCall &call) { copy_with(call, 3); });
  test_kernel("copy", [](KernelCall &call) { copy_with(call, 4); });
  test_kernel("copy", [](KernelCall &call) { copy_with(call, 5); });
  test_kernel("copy", [](KernelCall &call) { copy_with(call, 6); });
}

TEST(Faulty, Plans, .phases = 4) {
  test_kernel("cpoy", [](KernelCall &) {});
  test_kernel("copy", [](KernelCall &call) { call.expect_refusal("element-type"); });
  test_kernel("copy", [](KernelCall &call) { copy_with(call.expect_refusal("rank"), 0); });
}

TEST(Faulty, TooFewPhases, .phases = 3) {
  test_kernel("copy", [](KernelCall &call) { copy_with(call, 0); });
}

TEST(Faulty, OnePhase) {
  test_kernel("copy", [](KernelCall &) {});
}

TEST(Faulty, FileOfAnotherShape) { tensor<float>({3, 2}).load("0.npy"); }
TEST(Faulty, TruncatedFile) { load_tensor("short.npy"); }

/// Prints each of 0.npy, 1.npy and so on, for comparison with what NumPy saved.
TEST(Files, Print) {
  for (char path[] = "0.npy"; path[0] <= '5'; ++path[0]) {
    const Tensor loaded = load_tensor(path);
    uint64_t digest = 0;
    for (int64_t index = 0; index < loaded.count(); ++index)
      digest = digest * 31 + loaded.view().bits(index);
    printf("%s %s %d %d %llu\n", path, traits_of(loaded.type()).name,
           static_cast<int>(loaded.shape().rank), static_cast<int>(loaded.count()),
           static_cast<unsigned long long>(digest));
  }
}

} // namespace
