// rocPRIM's device-wide algorithms against the C++ library's, and kernels with planted bugs. The
// comment at a bug's line is how test_hip_programs.py finds it.
#include "buffer.h"

#include <rocprim/device/device_reduce.hpp>
#include <rocprim/device/device_scan.hpp>

#include <cassert>
#include <random>

namespace {

std::vector<int> random_values(size_t count) {
  std::minstd_rand random(count);
  std::vector<int> values(count);
  for (int &value : values)
    value = static_cast<int>(random() % 2001) - 1000;
  return values;
}

/// rocPRIM is called once for the size of its storage, and once with it.
template <typename Algorithm> void run(Algorithm algorithm) {
  size_t bytes = 0;
  EXPECT_HIP(algorithm(nullptr, bytes));
  const Buffer<char> storage(bytes);
  EXPECT_HIP(algorithm(storage.get(), bytes));
}

constexpr size_t k_counts[] = {1, 255, 4097, 100'003};

TEST(Rocprim, Reduces) {
  for (const size_t count : k_counts) {
    const std::vector<int> values = random_values(count);
    const Buffer<int> input(values), sum(1);
    run([&](void *storage, size_t &bytes) {
      return rocprim::reduce(storage, bytes, input.get(), sum.get(), 7, count);
    });
    EXPECT_EQ(sum.read()[0], std::accumulate(values.begin(), values.end(), 7)) << count;
  }
}

__global__ void reverse(int *values) {
  __shared__ int staged[256];
  staged[threadIdx.x] = values[threadIdx.x];
  values[threadIdx.x] = staged[255 - threadIdx.x]; // Bug: Race
}

TEST(Bug, Race) {
  const Buffer<int> values(counting(256));
  reverse<<<1, 256>>>(values.get());
}

__global__ void count_up(int *total) {
  *total += blockIdx.x + 1; // Bug: RaceInManagedMemory
}

TEST(Bug, RaceInManagedMemory) {
  int *total = nullptr;
  EXPECT_HIP(hipMallocManaged(&total, sizeof *total));
  *total = 0;
  count_up<<<4, 1>>>(total);
  EXPECT_HIP(hipFree(total));
}

__global__ void clear(int *values, unsigned count) {
  if (threadIdx.x <= count)
    values[threadIdx.x] = 0; // Bug: Overrun
}

TEST(Bug, Overrun) {
  int *values = nullptr;
  EXPECT_HIP(hipMalloc(&values, 100 * sizeof(int))); // Allocates: Overrun
  clear<<<1, 128>>>(values, 100);
  EXPECT_HIP(hipFree(values));
}

__global__ void double_all(int *values) {
  values[threadIdx.x] *= 2; // Bug: Uninitialised, UseAfterFree
}

TEST(Bug, Uninitialised) {
  const Buffer<int> values(64);
  EXPECT_HIP(hipMemset(values.get(), 0, 63 * sizeof(int)));
  double_all<<<1, 64>>>(values.get());
}

TEST(Bug, UseAfterFree) {
  int *values = nullptr;
  EXPECT_HIP(hipMalloc(&values, 256)); // Allocates: UseAfterFree
  EXPECT_HIP(hipFree(values));
  double_all<<<1, 64>>>(values);
  EXPECT_HIP(hipDeviceSynchronize());
}

TEST(Bug, Leak) {
  void *memory = nullptr;
  EXPECT_HIP(hipMalloc(&memory, 123)); // Bug: Leak
}

__global__ void expect_first_warp() {
  assert(threadIdx.x < 64); // Bug: Assertion
}

TEST(Bug, Assertion) {
  expect_first_warp<<<1, 65>>>();
  EXPECT_HIP(hipDeviceSynchronize());
}

// It comes after the bugs, so that it shows that they cost no other test.
TEST(RocprimAgain, Scans) {
  for (const size_t count : k_counts) {
    std::vector<int> values = random_values(count);
    const Buffer<int> input(values), sums(count);
    run([&](void *storage, size_t &bytes) {
      return rocprim::inclusive_scan(storage, bytes, input.get(), sums.get(), count);
    });
    std::partial_sum(values.begin(), values.end(), values.begin());
    EXPECT_TRUE(sums.read() == values) << count;
  }
}

} // namespace
