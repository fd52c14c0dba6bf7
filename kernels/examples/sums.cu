// The built-in reduce_sum and inclusive_scan take two and three phases. Here is the same method for
// one line, with a kernel for each phase and a grid for each kernel.
#include <gridtest/gridtest.h>

#include <numeric>

constexpr unsigned k_chunk = 128;

/// Each block scans a chunk in place, and notes the chunk's sum.
__global__ void scan_chunks(int *values, unsigned count, int *sums) {
  __shared__ int running[k_chunk];
  const unsigned index = blockIdx.x * k_chunk + threadIdx.x;
  running[threadIdx.x] = index < count ? values[index] : 0;
  for (unsigned step = 1; step < k_chunk; step *= 2) {
    __syncthreads();
    const int earlier = threadIdx.x >= step ? running[threadIdx.x - step] : 0;
    __syncthreads();
    running[threadIdx.x] += earlier;
  }
  if (index < count)
    values[index] = running[threadIdx.x];
  if (threadIdx.x == k_chunk - 1)
    sums[blockIdx.x] = running[threadIdx.x];
}

/// Adds to each chunk but the first the sum of all before it.
__global__ void add_earlier_chunks(int *values, unsigned count, const int *scanned_sums) {
  const unsigned index = (blockIdx.x + 1) * k_chunk + threadIdx.x;
  if (index < count)
    values[index] += scanned_sums[blockIdx.x];
}

namespace {

/// The numbers from 1 to 1000, with the two phases that both sums share already run.
struct Sums : testing::Test {
  static constexpr unsigned k_count = 1000, k_chunks = (k_count + k_chunk - 1) / k_chunk;

  __device__ Sums() : values(k_count), sums(k_chunks), total(1) {
    std::iota(values.begin(), values.end(), 1);
    gridtest::launch({.blocks = k_chunks, .threads = k_chunk}, scan_chunks, values.data(), k_count,
                     sums.data());
    gridtest::launch({.threads = k_chunk}, scan_chunks, sums.data(), k_chunks, total.data());
  }

  std::vector<int> values, sums, total;
};

TEST_F(Sums, Reduce) { EXPECT_EQ(total[0], 1000 * 1001 / 2); }

TEST_F(Sums, Scan) {
  gridtest::launch({.blocks = k_chunks - 1, .threads = k_chunk}, add_earlier_chunks, values.data(),
                   k_count, sums.data());
  for (int n = 1; n <= 1000; ++n)
    ASSERT_EQ(values[n - 1], n * (n + 1) / 2);
}

} // namespace
