// A batch of matrices times one matrix, [b,m,k] x [k,n], can be flattened to a single product,
// [b*m,k] x [k,n]. This checks that both forms give the same bits, and measures each.
//
//   gridtest run kernels/examples/flatten.cpp -- BATCH M K N ROUNDS --benchmark
#include <gridtest/tensor.h>

using namespace gridtest;

GRIDTEST_USE_KERNEL(matmul);
GRIDTEST_USE_KERNEL(batched_matmul);

namespace {

constexpr int64_t k_most_rounds = 1000;
constexpr int k_blocks = 32, k_threads = 128;

struct {
  int64_t batch = 4, m = 6, k = 20, n = 18, rounds = 2;
} sizes;

/// Sets `flat` to the left shape of the flattened product, if that is the same product.
Refusal flatten(const Shape &left, const Shape &right, Shape &flat) {
  if (left.rank != 3)
    return {"not-a-batch", "the left input must be [b,m,k]"};
  if (right.rank != 2)
    return {"not-shared", "every matrix of the batch must have the same right matrix, [k,n]"};
  if (left[2] != right[0])
    return {"inner-extent", "the inputs disagree on k"};
  flat = {left[0] * left[1], left[2]};
  return {};
}

enum Form { Batched, Flattened };

/// A seed fills elements in row-major order, so both forms of a round get the same numbers.
template <class T> KernelCall *prepared_call(Form form, int64_t round) {
  const Shape batch = {sizes.batch, sizes.m, sizes.k}, right = {sizes.k, sizes.n};
  Shape left = batch;
  if (form == Flattened)
    EXPECT_STREQ(flatten(batch, right, left).rule, nullptr);
  auto *const call = new KernelCall(form == Batched ? "batched_matmul" : "matmul");
  call->input(tensor<T>(left).random(2 * round)).input(tensor<T>(right).random(2 * round + 1));
  call->prepare();
  return call;
}

KernelCall *calls[k_most_rounds][2];

template <class T> class Forms : public testing::Test {};
using Elements = testing::Types<float, _Float16, __bf16>;
TYPED_TEST_SUITE(Forms, Elements);

TYPED_TEST(Forms, Agree, .blocks = k_blocks, .threads = k_threads, .phases = 3) {
  if (phase() != 1 && thread_index() != 0)
    return;
  for (int64_t round = 0; round < sizes.rounds; ++round) {
    auto &[batched, flattened] = calls[round];
    if (phase() == 0) {
      batched = prepared_call<TypeParam>(Batched, round);
      flattened = prepared_call<TypeParam>(Flattened, round);
    } else if (phase() == 1) {
      batched->run(0);
      flattened->run(0);
    } else {
      batched->verify();
      flattened->verify();
      const TypeParam *const rows = flattened->output(0).data<TypeParam>();
      const Tensor regrouped =
          tensor<TypeParam>({sizes.batch, sizes.m, sizes.n}).formula([&](int64_t index) {
            return rows[index];
          });
      EXPECT_TENSOR_EQ(batched->output(0), regrouped) << "in round " << round;
      delete batched;
      delete flattened;
    }
  }
}

TEST(Flattening, IsRefusedWhereItIsNotValid) {
  Shape flat;
  EXPECT_STREQ(flatten({2, 3, 4}, {2, 4, 5}, flat).rule, "not-shared");
  EXPECT_STREQ(flatten({2, 3, 4}, {3, 5}, flat).rule, "inner-extent");
  EXPECT_STREQ(flatten({6, 4}, {4, 5}, flat).rule, "not-a-batch");
}

/// A benchmark's last phase is launched many times, so its call outlives it.
template <class T, Form Which> struct Product : testing::Test {
  static inline KernelCall *call;

  static void SetUpTestSuite() { call = prepared_call<T>(Which, 0); }
  static void TearDownTestSuite() {
    call->verify();
    delete call;
  }

  static void measure(BenchmarkState &state) {
    state.set_items_per_iteration(sizes.batch * sizes.m * sizes.k * sizes.n);
    for (auto _ : state)
      call->run(0);
  }
};

using FloatBatched = Product<float, Batched>;
using FloatFlattened = Product<float, Flattened>;
using HalfBatched = Product<_Float16, Batched>;
using HalfFlattened = Product<_Float16, Flattened>;
using BFloatBatched = Product<__bf16, Batched>;
using BFloatFlattened = Product<__bf16, Flattened>;

BENCHMARK_F(FloatBatched, Product, .blocks = k_blocks, .threads = k_threads) { measure(state); }
BENCHMARK_F(FloatFlattened, Product, .blocks = k_blocks, .threads = k_threads) { measure(state); }
BENCHMARK_F(HalfBatched, Product, .blocks = k_blocks, .threads = k_threads) { measure(state); }
BENCHMARK_F(HalfFlattened, Product, .blocks = k_blocks, .threads = k_threads) { measure(state); }
BENCHMARK_F(BFloatBatched, Product, .blocks = k_blocks, .threads = k_threads) { measure(state); }
BENCHMARK_F(BFloatFlattened, Product, .blocks = k_blocks, .threads = k_threads) { measure(state); }

bool read_size(const char *text, int64_t most, int64_t &size) {
  char *end = nullptr;
  size = strtoll(text, &end, 10);
  return *end == '\0' && size >= 1 && size <= most;
}

} // namespace

int main(int argc, char **argv) {
  testing::InitGoogleTest(&argc, argv);
  constexpr int64_t k_most = 1 << 14;
  if (argc != 1 &&
      !(argc == 6 && read_size(argv[1], k_most, sizes.batch) &&
        read_size(argv[2], k_most, sizes.m) && read_size(argv[3], k_most, sizes.k) &&
        read_size(argv[4], k_most, sizes.n) && read_size(argv[5], k_most_rounds, sizes.rounds))) {
    fputs("Give BATCH M K N, each from 1 to 16384, and ROUNDS, from 1 to 1000.\n", stderr);
    return 2;
  }
  return RUN_ALL_TESTS();
}
