// Thrust's and CUB's device-wide algorithms, against the standard library's.
#include "support.h"

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace {

/// Enough for many tiles, the last of them partial.
constexpr int k_count = 30011;

Ints random_keys() {
  std::mt19937 generator(1); // NOLINT(bugprone-random-generator-seed)
  Ints keys(k_count);
  for (int &key : keys)
    key = static_cast<int>(generator() % 2000) - 1000;
  return keys;
}

/// CUB's algorithms are called once for the size of their storage, and once to run.
template <typename Algorithm> void run_with_storage(Algorithm algorithm) {
  void *storage = nullptr;
  size_t bytes = 0;
  CHECK(algorithm(storage, bytes));
  CHECK(cudaMalloc(&storage, bytes));
  CHECK(algorithm(storage, bytes));
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaFree(storage));
}

TEST(Thrust, SortsOnAStream) {
  Ints keys = random_keys();
  const DeviceArray<int> on_device(keys);
  const Stream stream;
  thrust::sort(thrust::cuda::par.on(stream), on_device.data(), on_device.data() + k_count);
  std::sort(keys.begin(), keys.end());
  EXPECT_EQ(on_device.read(), keys);
}

TEST(Thrust, ScansManagedMemory) {
  Ints keys = random_keys();
  int *managed = nullptr;
  CHECK(cudaMallocManaged(&managed, k_count * sizeof(int)));
  std::copy(keys.begin(), keys.end(), managed);
  thrust::inclusive_scan(thrust::device, managed, managed + k_count, managed);
  std::partial_sum(keys.begin(), keys.end(), keys.begin());
  EXPECT_EQ(Ints(managed, managed + k_count), keys);
  CHECK(cudaFree(managed));
}

TEST(Thrust, ReducesAVector) {
  const Ints keys = random_keys();
  const thrust::device_vector<int> on_device(keys.begin(), keys.end());
  EXPECT_EQ(thrust::reduce(on_device.begin(), on_device.end()),
            std::accumulate(keys.begin(), keys.end(), 0));
}

TEST(Cub, FindsTheLargest) {
  const Ints keys = random_keys();
  const DeviceArray<int> input(keys), largest({0});
  run_with_storage([&](void *storage, size_t &bytes) {
    return cub::DeviceReduce::Max(storage, bytes, input.data(), largest.data(), k_count);
  });
  EXPECT_EQ(largest.read(), Ints{*std::max_element(keys.begin(), keys.end())});
}

struct IsOdd {
  __host__ __device__ bool operator()(int key) const { return key % 2 != 0; }
};

TEST(Cub, Selects) {
  const Ints keys = random_keys();
  const DeviceArray<int> input(keys), output{Ints(k_count)}, count({0});
  run_with_storage([&](void *storage, size_t &bytes) {
    return cub::DeviceSelect::If(storage, bytes, input.data(), output.data(), count.data(), k_count,
                                 IsOdd());
  });
  Ints expected(k_count);
  const auto end = std::copy_if(keys.begin(), keys.end(), expected.begin(), IsOdd());
  EXPECT_EQ(count.read(), Ints{static_cast<int>(end - expected.begin())});
  EXPECT_EQ(output.read(), expected);
}

TEST(Cub, MakesAHistogram) {
  const Ints keys = random_keys();
  const DeviceArray<int> input(keys), bins{Ints(20)};
  run_with_storage([&](void *storage, size_t &bytes) {
    return cub::DeviceHistogram::HistogramEven(storage, bytes, input.data(), bins.data(), 21, -1000,
                                               1000, k_count);
  });
  Ints expected(20);
  for (const int key : keys)
    ++expected[(key + 1000) / 100];
  EXPECT_EQ(bins.read(), expected);
}

} // namespace
