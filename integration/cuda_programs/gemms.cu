// CUTLASS's products on tensor cores, against a plain one on the host.
#include "support.h"

#include <cutlass/gemm/device/gemm.h>
#include <cutlass/gemm/warp/default_mma_tensor_op.h>

#include <random>

namespace {

using cutlass::gemm::GemmShape;
using ByRows = cutlass::layout::RowMajor;
using ByColumns = cutlass::layout::ColumnMajor;

template <typename T> std::vector<T> draw(int count, unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<T> values(count);
  for (T &value : values)
    value = static_cast<T>(static_cast<float>(random() % 15) - 7);
  return values;
}

/// A and the result lie by rows.
template <typename Out, typename OfB, typename In>
std::vector<Out> plain_product(const std::vector<In> &a, const std::vector<In> &b, int m, int n,
                               int k) {
  std::vector<Out> sums(m * n);
  const OfB place = OfB::packed({k, n});
  for (int index = 0; index < m * n; ++index)
    for (int step = 0; step < k; ++step)
      sums[index] +=
          static_cast<Out>(a[index / n * k + step]) * static_cast<Out>(b[place({step, index % n})]);
  return sums;
}

template <typename Mma, typename In, typename Out>
__global__ void multiply_in_a_warp(const In *a, const In *b, Out *c) {
  constexpr int k_m = Mma::Shape::kM, k_n = Mma::Shape::kN, k_k = Mma::Shape::kK;
  __shared__ cutlass::AlignedBuffer<In, k_m * k_k> left;
  __shared__ cutlass::AlignedBuffer<In, k_k * k_n> right;
  const auto of_a = Mma::LayoutA::packed({k_m, k_k});
  const auto of_b = Mma::LayoutB::packed({k_k, k_n});
  const int lane = threadIdx.x;
  for (int index = lane; index < k_m * k_k; index += 32)
    left.data()[of_a({index / k_k, index % k_k})] = a[index];
  for (int index = lane; index < k_k * k_n; index += 32)
    right.data()[of_b({index % k_k, index / k_k})] = b[index];
  __syncthreads();

  typename Mma::IteratorA next_a({left.data(), of_a}, lane);
  typename Mma::IteratorB next_b({right.data(), of_b}, lane);
  typename Mma::FragmentC sums;
  sums.clear();
  const Mma mma;
  for (int k = 0; k < k_k; k += Mma::Policy::MmaShape::kK, ++next_a, ++next_b) {
    typename Mma::FragmentA loaded_a;
    typename Mma::FragmentB loaded_b;
    typename Mma::TransformedFragmentA used_a;
    typename Mma::TransformedFragmentB used_b;
    next_a.load(loaded_a);
    next_b.load(loaded_b);
    mma.transform(used_a, used_b, loaded_a, loaded_b);
    mma(sums, used_a, used_b, sums);
  }
  typename Mma::IteratorC({c, ByRows(k_n)}, lane).store(sums);
}

template <typename In, typename Out, typename Sum = cutlass::arch::OpMultiplyAdd>
void compare_in_a_warp() {
  constexpr int k_bits = cutlass::sizeof_bits<In>::value, k_m = 64, k_n = 32, k_k = 1024 / k_bits;
  using Mma = cutlass::gemm::warp::DefaultMmaTensorOp<
      GemmShape<k_m, k_n, k_k>, GemmShape<16, 8, 256 / k_bits>, In,
      cutlass::layout::RowMajorTensorOpMultiplicandCrosswise<k_bits, k_k>, In,
      cutlass::layout::ColumnMajorTensorOpMultiplicandCrosswise<k_bits, k_k>, Out, ByRows,
      Sum>::Type;
  const std::vector<In> a = draw<In>(k_m * k_k, 1), b = draw<In>(k_k * k_n, 2);
  const DeviceArray left(a), right(b);
  const DeviceArray sums(std::vector<Out>(k_m * k_n));
  multiply_in_a_warp<Mma><<<1, 32>>>(left.data(), right.data(), sums.data());
  EXPECT_EQ(sums.read(), (plain_product<Out, ByColumns>(a, b, k_m, k_n, k_k)));
}

/// B lies so that `ldmatrix` transposes it.
void compare_in_three_stages(int m, int n, int k) {
  using Half = cutlass::half_t;
  using Gemm = cutlass::gemm::device::Gemm<
      Half, ByRows, Half, ByRows, float, ByRows, float, cutlass::arch::OpClassTensorOp,
      cutlass::arch::Sm80, GemmShape<64, 64, 32>, GemmShape<32, 32, 32>, GemmShape<16, 8, 16>,
      cutlass::epilogue::thread::LinearCombination<float, 4, float, float>,
      cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<>, 3>;
  const std::vector<Half> a = draw<Half>(m * k, 1), b = draw<Half>(k * n, 2);
  const DeviceArray left(a), right(b);
  const DeviceArray sums(std::vector<float>(m * n));
  ASSERT_EQ(Gemm()({{m, n, k},
                    {left.data(), k},
                    {right.data(), n},
                    {sums.data(), n},
                    {sums.data(), n},
                    {1, 0}}),
            cutlass::Status::kSuccess);
  EXPECT_EQ(sums.read(), (plain_product<float, ByRows>(a, b, m, n, k)));
}

} // namespace

TEST(Warp, Half) { compare_in_a_warp<cutlass::half_t, float>(); }
TEST(Warp, Bfloat16) { compare_in_a_warp<cutlass::bfloat16_t, float>(); }
TEST(Warp, Tf32) { compare_in_a_warp<cutlass::tfloat32_t, float>(); }
TEST(Warp, Int8) { compare_in_a_warp<int8_t, int, cutlass::arch::OpMultiplyAddSaturate>(); }

TEST(Device, ThreeStagesOfCopies) { compare_in_three_stages(128, 192, 168); }

/// CUTLASS leaves the rows beyond the matrix unwritten in shared memory, multiplies them all the
/// same and drops those results.
TEST(Device, PartsOfTiles) { compare_in_three_stages(100, 72, 168); }
