// The toolkit's own matrix products, asynchronous copies and narrow floats, against the host.
#include "support.h"

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda_bf16.h>
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>
#include <mma.h>

#include <numeric>
#include <random>

namespace {

namespace wmma = nvcuda::wmma;
namespace groups = cooperative_groups;
namespace narrow = wmma::experimental::precision;
using Rows = wmma::row_major;
using Columns = wmma::col_major;

/// Clang refuses a `__shared__` object that has a constructor.
template <typename T> __device__ T &unconstructed() {
  alignas(T) __shared__ char bytes[sizeof(T)];
  return *reinterpret_cast<T *>(bytes);
}

/// Rows or columns lie this many elements apart, which is more than any has.
constexpr int k_stride = 256;

template <int M, int N, int K, typename In, typename Out, typename OfA, typename OfB,
          typename Stored>
__global__ void multiply(const Stored *a, const Stored *b, Out *c) {
  wmma::fragment<wmma::matrix_a, M, N, K, In, OfA> left;
  wmma::fragment<wmma::matrix_b, M, N, K, In, OfB> right;
  wmma::fragment<wmma::accumulator, M, N, K, Out> sum;
  wmma::load_matrix_sync(left, a, k_stride);
  wmma::load_matrix_sync(right, b, k_stride);
  wmma::load_matrix_sync(sum, c, k_stride, wmma::mem_row_major);
  if constexpr (std::is_same_v<In, narrow::b1>)
    wmma::bmma_sync(sum, left, right, sum, wmma::experimental::bmmaBitOpAND);
  else
    wmma::mma_sync(sum, left, right, sum);
  for (Out &element : sum.x)
    element += element;
  wmma::store_matrix_sync(c, sum, k_stride, wmma::mem_col_major);
}

Ints draw(int least, int most, unsigned seed) {
  std::minstd_rand random(seed);
  Ints values(32 * k_stride);
  for (int &value : values)
    value = least + static_cast<int>(random() % (most - least + 1));
  return values;
}

template <typename T> std::vector<T> stored(const Ints &values, int bits = 0) {
  std::vector<T> all(values.size());
  for (size_t index = 0; index < values.size(); ++index)
    if constexpr (std::is_same_v<T, unsigned>)
      all[index * bits / 32] |= (values[index] & ((1U << bits) - 1)) << index * bits % 32;
    else
      all[index] = static_cast<T>(static_cast<float>(values[index]));
  return all;
}

template <typename Order> int place(int row, int column) {
  return std::is_same_v<Order, Rows> ? row * k_stride + column : column * k_stride + row;
}

/// Elements of fewer than 8 `bits` are `Stored` in unsigned words.
template <int M, int N, int K, typename In, typename Out, typename OfA = Rows,
          typename OfB = Columns, typename Stored = In>
void compare(int least = -4, int most = 4, int bits = 0) {
  const Ints a = draw(least, most, 1), b = draw(least, most, 2), c = draw(-9, 9, 3);
  const DeviceArray left(stored<Stored>(a, bits)), right(stored<Stored>(b, bits));
  const DeviceArray sums(stored<Out>(c));
  multiply<M, N, K, In, Out, OfA, OfB><<<1, 32>>>(left.data(), right.data(), sums.data());
  const std::vector<Out> result = sums.read();
  for (int row = 0; row < M; ++row)
    for (int column = 0; column < N; ++column) {
      int sum = c[place<Rows>(row, column)];
      for (int k = 0; k < K; ++k)
        sum += a[place<OfA>(row, k)] * b[place<OfB>(k, column)];
      ASSERT_EQ(static_cast<float>(result[place<Columns>(row, column)]), 2 * sum)
          << M << "x" << N << "x" << K << " at " << row << ", " << column;
    }
}

template <typename In, typename Out> void compare_three_shapes(int least = -4, int most = 4) {
  compare<16, 16, 16, In, Out, Rows, Rows>(least, most);
  compare<32, 8, 16, In, Out, Columns, Columns>(least, most);
  compare<8, 32, 16, In, Out, Columns, Rows>(least, most);
}

constexpr int k_threads = 64, k_tiles = 5;

/// Each kernel reverses every tile.
__global__ void through_a_pipeline(const int *from, int *to) {
  __shared__ int tiles[2][k_threads];
  auto &state = unconstructed<cuda::pipeline_shared_state<cuda::thread_scope_block, 2>>();
  const groups::thread_block block = groups::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  for (int fetched = 0, used = 0; used < k_tiles; ++used) {
    for (; fetched < k_tiles && fetched < used + 2; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, tiles[fetched % 2], from + fetched * k_threads, sizeof tiles[0],
                         pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    to[used * k_threads + threadIdx.x] = tiles[used % 2][k_threads - 1 - threadIdx.x];
    pipeline.consumer_release();
  }
}

__global__ void through_a_barrier(const int *from, int *to) {
  __shared__ __align__(16) int tile[k_threads];
  auto &barrier = unconstructed<cuda::barrier<cuda::thread_scope_block>>();
  const groups::thread_block block = groups::this_thread_block();
  if (threadIdx.x == 0)
    init(&barrier, k_threads);
  block.sync();
  for (int used = 0; used < k_tiles; ++used) {
    cuda::memcpy_async(block, tile, from + used * k_threads, cuda::aligned_size_t<16>(sizeof tile),
                       barrier);
    barrier.arrive_and_wait();
    to[used * k_threads + threadIdx.x] = tile[k_threads - 1 - threadIdx.x];
    barrier.arrive_and_wait();
  }
}

__global__ void through_a_group(const int *from, int *to) {
  __shared__ int tile[k_threads];
  const groups::thread_block block = groups::this_thread_block();
  for (int used = 0; used < k_tiles; ++used) {
    groups::memcpy_async(block, tile, from + used * k_threads, sizeof tile);
    groups::wait(block);
    to[used * k_threads + threadIdx.x] = tile[k_threads - 1 - threadIdx.x];
    block.sync();
  }
}

constexpr int k_conversions = 14;

/// A device that has an instruction for one of these uses it. The host computes each bit by bit.
__host__ __device__ void convert(unsigned index, unsigned *results) {
  const unsigned bits = index << 16 | index % 3 / 2;
  float2 pair{0, 0.75F};
  memcpy(&pair.x, &bits, sizeof bits);
  __half2_raw halves;
  halves.x = index;
  halves.y = 0x3a00;
  const auto widened = [](__half2_raw wide) {
    const auto plain = [](unsigned half) { return (half & 0x7fff) > 0x7c00 ? 0x7fff : half; };
    return plain(wide.y) << 16 | plain(wide.x);
  };
  for (const auto kind : {__NV_E4M3, __NV_E5M2}) {
    *results++ = __nv_cvt_float2_to_fp8x2(pair, __NV_SATFINITE, kind);
    *results++ = __nv_cvt_halfraw2_to_fp8x2(halves, __NV_SATFINITE, kind);
    *results++ = widened(__nv_cvt_fp8x2_to_halfraw2(index, kind));
  }
  for (const auto kind : {__NV_E2M3, __NV_E3M2}) {
    *results++ = __nv_cvt_float2_to_fp6x2(pair, kind, cudaRoundNearest);
    *results++ = widened(__nv_cvt_fp6x2_to_halfraw2(index & 0x3f3f, kind));
  }
  *results++ = __nv_cvt_float2_to_fp4x2(pair, __NV_E2M1, cudaRoundNearest);
  *results++ = widened(__nv_cvt_fp4x2_to_halfraw2(index, __NV_E2M1));
  *results++ = __nv_cvt_float2_to_e8m0x2(pair, __NV_SATFINITE, cudaRoundPosInf);
  *results = __nv_cvt_float2_to_e8m0x2(pair, __NV_NOSAT, cudaRoundZero);
}

__global__ void convert_all(unsigned *results) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  convert(index, results + index * k_conversions);
}

} // namespace

TEST(Wmma, Halves) {
  compare_three_shapes<half, float>();
  compare_three_shapes<half, half>();
  compare<16, 16, 16, half, float>();
}

TEST(Wmma, Integers) {
  compare_three_shapes<signed char, int>(-128, 127);
  compare<16, 16, 16, unsigned char, int>(0, 255);
  compare<8, 8, 32, narrow::s4, int, Rows, Columns, unsigned>(-8, 7, 4);
  compare<8, 8, 32, narrow::u4, int, Rows, Columns, unsigned>(0, 15, 4);
  compare<8, 8, 128, narrow::b1, int, Rows, Columns, unsigned>(0, 1, 1);
}

TEST(Wmma, OtherFloats) {
  compare_three_shapes<__nv_bfloat16, float>();
  compare<16, 16, 8, wmma::precision::tf32, float, Rows, Rows, float>();
  compare<16, 16, 8, wmma::precision::tf32, float, Columns, Columns, float>();
  compare<8, 8, 4, double, double, Rows, Rows>();
  compare<8, 8, 4, double, double, Columns, Columns>();
}

TEST(Copies, LandWhenTheyAreWaitedFor) {
  Ints values(k_tiles * k_threads), reversed(values.size());
  std::iota(values.begin(), values.end(), 0);
  for (const int index : values)
    reversed[index] = index ^ (k_threads - 1);
  for (const auto kernel : {through_a_pipeline, through_a_barrier, through_a_group}) {
    const DeviceArray from(values), to(values);
    kernel<<<1, k_threads>>>(from.data(), to.data());
    EXPECT_EQ(to.read(), reversed);
  }
}

TEST(NarrowFloats, ConvertAsOnTheHost) {
  const DeviceArray device(std::vector<unsigned>(k_conversions << 16));
  convert_all<<<256, 256>>>(device.data());
  const std::vector<unsigned> results = device.read();
  for (unsigned index = 0; index < 1 << 16; ++index) {
    unsigned expected[k_conversions];
    convert(index, expected);
    for (int each = 0; each < k_conversions; ++each)
      ASSERT_EQ(results[index * k_conversions + each], expected[each]) << each << " of " << index;
  }
}
