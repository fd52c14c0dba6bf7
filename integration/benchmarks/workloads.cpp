// What the simulator is timed on: `workloads NAME SIZE`. Natively the same work runs thread after
// thread. Either way it prints a checksum, and the two must agree.
#include <algorithm>
#include <map>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <vector>

#if defined(__AMDGPU__) || defined(__NVPTX__)
#include <gpuintrin.h>
#define ON_DEVICE 1
#endif

namespace {

constexpr uint32_t k_tile = 16;
uint32_t checksum;

uint32_t integers(uint32_t thread, uint32_t size) {
  uint32_t x = thread * 2654435761U + 1, sum = 0;
  for (uint32_t i = 0; i < size; ++i) {
    x = x * 1664525 + 1013904223;
    sum += (x ^ x >> 13) & (i | 0xff);
  }
  return sum;
}

uint32_t floats(uint32_t thread, uint32_t size) {
  float x = static_cast<float>(thread % 97) / 128, y = 0.25F;
  for (uint32_t i = 0; i < size; ++i) {
    x = x * 0.5F + y;
    y = y * 0.75F + x * 0.0625F + 0.125F;
  }
  return __builtin_bit_cast(uint32_t, x + y);
}

uint32_t containers(uint32_t, uint32_t size) {
  std::vector<uint32_t> values(size);
  for (uint32_t i = 0; i < size; ++i)
    values[i] = integers(i, 2) * 2654435761U;
  std::map<uint32_t, uint32_t> places;
  for (uint32_t i = 0; i < size; i += 16)
    places[values[i]] = i;
  std::sort(values.begin(), values.end());
  uint32_t sum = 0;
  for (uint32_t value : values)
    if (auto found = places.find(value); found != places.end())
      sum = sum * 31 + found->second;
  return sum;
}

// Small whole numbers, so that every sum is exact.
constexpr uint32_t k_side = 512;
float a[k_side * k_side], b[k_side * k_side];

/// On one thread, and counted in the time on both sides.
[[gnu::constructor]] void fill_matrices() {
  for (uint32_t i = getenv("MATRICES") ? 0 : k_side * k_side; i < k_side * k_side; ++i) {
    a[i] = static_cast<float>(i % 7);
    b[i] = static_cast<float>(i % 5);
  }
}

/// One element of the product, by a thread of a block of 16 by 16.
uint32_t matmul(uint32_t thread, uint32_t) {
  uint32_t block = thread / (k_tile * k_tile), x = thread % k_tile, y = thread / k_tile % k_tile;
  uint32_t row = block / (k_side / k_tile) * k_tile + y;
  uint32_t column = block % (k_side / k_tile) * k_tile + x;
  float sum = 0;
#ifdef ON_DEVICE
  [[clang::loader_uninitialized]] static __gpu_local float left[k_tile][k_tile];
  [[clang::loader_uninitialized]] static __gpu_local float right[k_tile][k_tile];
  for (uint32_t k = 0; k < k_side; k += k_tile) {
    left[y][x] = a[row * k_side + k + x];
    right[y][x] = b[(k + y) * k_side + column];
    __gpu_sync_threads();
    for (uint32_t i = 0; i < k_tile; ++i)
      sum += left[y][i] * right[i][x];
    __gpu_sync_threads();
  }
#else
  for (uint32_t k = 0; k < k_side; ++k)
    sum += a[row * k_side + k] * b[k * k_side + column];
#endif
  return static_cast<uint32_t>(sum) * (thread | 1);
}

uint32_t work(const char *name, uint32_t thread, uint32_t size) {
  return name[0] == 'i'   ? integers(thread, size)
         : name[0] == 'f' ? floats(thread, size)
         : name[0] == 'c' ? containers(thread, size)
                          : matmul(thread, size);
}

[[gnu::destructor]] void report() { printf("%u\n", checksum); }

} // namespace

/// Natively a third argument gives the number of threads.
int main(int, char **argv) {
  uint32_t size = strtoul(argv[2], nullptr, 10);
#ifdef ON_DEVICE
  uint32_t thread = __gpu_block_id(0) * __gpu_num_threads(0) + __gpu_thread_id(0);
  __atomic_fetch_add(&checksum, work(argv[1], thread, size), __ATOMIC_RELAXED);
#else
  for (uint32_t thread = strtoul(argv[3], nullptr, 10); thread-- > 0;)
    checksum += work(argv[1], thread, size);
#endif
  return 0;
}
