// The built-in kernels, on small inputs and on sums with a closed form. Generated cases cover the
// other types and shapes.
#include <gridtest/tensor.h>

using namespace gridtest;

namespace {

Tensor counting(const Shape &shape) {
  return tensor<int32_t>(shape).formula([](int64_t index) { return index + 1; });
}

TEST(Add, BroadcastsBothInputs, .blocks = 2, .threads = 2, .phases = 3) {
  test_kernel("add", [](KernelCall &call) {
    call.input(tensor<int32_t>({2, 1}).values({10, 20})).input(counting({3}));
    call.expect(tensor<int32_t>({2, 3}).values({11, 12, 13, 21, 22, 23}));
  });
}

TEST(Add, RefusesShapesThatDoNotFit, .phases = 3) {
  test_kernel("add", [](KernelCall &call) {
    call.input(counting({2, 3})).input(counting({2})).expect_refusal("broadcast");
  });
}

TEST(Clamp, KeepsNanAndRefusesItAsABound, .threads = 32, .phases = 3) {
  constexpr float k_nan = __builtin_nanf("");
  test_kernel("clamp", [](KernelCall &call) {
    call.input(tensor<float>({4}).values({-2, 0.25, k_nan, __builtin_inff()}));
    call.attribute("min", -1).attribute("max", 0.5);
    call.expect(tensor<float>({4}).values({-1, 0.25, k_nan, 0.5}));
  });
  test_kernel("clamp", [](KernelCall &call) {
    call.input(tensor<float>({1}).values({0})).attribute("min", k_nan).attribute("max", 1);
    call.expect_refusal("bound-order");
  });
}

TEST(Sums, GiveTriangularNumbers) {
  for (const int threads : {1, 31, 32, 33, 63, 64, 65, 127, 128, 129}) {
    SCOPED_TRACE(threads);
    test_kernel({.blocks = 2, .threads = threads}, "reduce_sum", [](KernelCall &call) {
      call.input(counting({600})).attribute("axis", 0);
      call.expect(tensor<int32_t>({}).values({600 * 601 / 2}));
    });
    test_kernel({.blocks = 2, .threads = threads}, "inclusive_scan", [](KernelCall &call) {
      call.input(counting({600})).attribute("axis", 0);
      call.expect(tensor<int32_t>({600}).formula([](int64_t i) { return (i + 1) * (i + 2) / 2; }));
    });
  }
}

TEST(DISABLED_Sums, AreNotWhatIsExpected) {
  test_kernel({.threads = 32}, "reduce_sum", [](KernelCall &call) {
    call.input(counting({4})).attribute("axis", 0).expect(tensor<int32_t>({}).values({11}));
  });
}

TEST(Matmul, ByTheIdentityChangesNothing, .blocks = {2, 2}, .threads = {5, 7}, .phases = 3) {
  test_kernel("matmul", [](KernelCall &call) {
    call.input(tensor<float>({18, 17}).random(1));
    call.input(tensor<float>({17, 17}).formula([](int64_t i) { return i % 18 == 0; }));
    call.expect(tensor<float>({18, 17}).random(1));
  });
}

TEST(BatchedMatmul, TakesEachMatrixWithItsOwn, .blocks = 3, .threads = 64, .phases = 3) {
  test_kernel("batched_matmul", [](KernelCall &call) {
    call.input(counting({2, 1, 2})).input(counting({2, 2, 1}));
    call.expect(tensor<int32_t>({2, 1, 1}).values({1 * 1 + 2 * 2, 3 * 3 + 4 * 4}));
  });
}

} // namespace
