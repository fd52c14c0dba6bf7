"""The files that bench.py builds and runs."""
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKS = """  int v = input + {n};
  EXPECT_EQ(v, {n} + 1);
  EXPECT_NE(v * 2, {n});
  EXPECT_LT({n}, v);
  EXPECT_TRUE(v > 0);
  EXPECT_GE(v + 0.5f, 1.0f);
"""


def tests_source(count: int, traps: bool = False) -> str:
    text = "#include <gtest/gtest.h>\nvolatile int input = 1;\n"
    for n in range(count):
        trap = "  if (input) __builtin_trap();\n" if traps and n % 10 == 5 else ""
        text += f"TEST(Suite{n // 20}, Test{n}) {{\n{CHECKS.format(n=n)}{trap}}}\n"
    return text


def nvcc_source(count: int) -> str:
    """What people write without Gridtest: a kernel for each test, checked on the host."""
    text = "#include <gtest/gtest.h>\n"
    for n in range(count):
        text += (f"__global__ void kernel{n}(int *p) {{ *p += 1; }}\n"
                 f"TEST(Suite{n // 20}, Test{n}) {{\n  int *p, input;\n"
                 f"  cudaMalloc(&p, 4);\n  cudaMemset(p, 0, 4);\n  kernel{n}<<<1, 1>>>(p);\n"
                 "  cudaMemcpy(&input, p, 4, cudaMemcpyDeviceToHost);\n  cudaFree(p);\n"
                 f"{CHECKS.format(n=n)}}}\n")
    return text


WIDE_SOURCE = """#include <gridtest/gridtest.h>
volatile unsigned limit = 1u << 30;
TEST(Wide, Passes) { EXPECT_LT(gridtest::thread_index(), limit); }
TEST(Wide, Fails) { EXPECT_GT(gridtest::thread_index(), limit); }
"""

LAUNCHES_SOURCE = """#include <gridtest/gridtest.h>
TEST(Launch, Often) {
  std::vector<int> counts(32);
  for (int i = 0; i < 1000; ++i)
    gridtest::launch({.threads = 32}, [to = counts.data()] { ++to[gridtest::thread_index()]; });
  EXPECT_EQ(counts[31], 1000);
}
"""

SMALL_CUDA_SOURCE = """__global__ void fill(int *to) { to[threadIdx.x] = threadIdx.x; }
int main() {
  int *words, last = 0;
  cudaMalloc(&words, 1024);
  fill<<<1, 256>>>(words);
  cudaMemcpy(&last, words + 255, 4, cudaMemcpyDeviceToHost);
  return cudaFree(words) != cudaSuccess || last != 255;
}
"""

TOOLKIT_HEADERS = """#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <cub/warp/warp_reduce.cuh>
"""

PRINT_SOURCE = f"""#include <gridtest/device.h>
#include <stdio.h>
int main() {{ printf("%9u {'x' * 89}\\n", unsigned(__gridtest_thread_index())); }}
"""

SORT_SOURCE = """#include <algorithm>
#include <cstdio>
#include <random>
#include <vector>
#ifdef __CUDACC__
#include <thrust/device_vector.h>
#include <thrust/sort.h>
#endif
int main() {
  std::vector<unsigned> keys(1000000);
  std::generate(keys.begin(), keys.end(), std::mt19937());
#ifdef __CUDACC__
  thrust::device_vector<unsigned> on_device(keys.begin(), keys.end());
  thrust::sort(on_device.begin(), on_device.end());
  thrust::copy(on_device.begin(), on_device.end(), keys.begin());
#else
  std::sort(keys.begin(), keys.end());
#endif
  printf("%d %u\\n", std::is_sorted(keys.begin(), keys.end()), keys[500000]);
}
"""

FILES = {
    "one.cpp": tests_source(1), "many.cpp": tests_source(200), "more.cpp": tests_source(2000),
    "traps.cpp": tests_source(200, True), "wide.cpp": WIDE_SOURCE, "launches.cpp": LAUNCHES_SOURCE,
    "print.cpp": PRINT_SOURCE, "sort.cpp": SORT_SOURCE, "sort.cu": SORT_SOURCE,
    "many.cu": nvcc_source(200), "small.cu": SMALL_CUDA_SOURCE,
    "toolkit.cu": TOOLKIT_HEADERS + nvcc_source(1),
    "toolkit_test.cu": TOOLKIT_HEADERS + tests_source(1).replace("volatile", "__device__ volatile"),
    **{name: (HERE / name).read_text() for name in ("workloads.cpp", "half_product.cpp")},
}
