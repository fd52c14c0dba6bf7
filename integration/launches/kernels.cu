// Launching __global__ functions, as CUDA and as HIP.
#include <gmock/gmock.h>
#include <gridtest/gridtest.h>

extern __shared__ long partial[];

namespace {

__global__ void squares(int count, int *out) {
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; static_cast<int>(i) < count;
       i += gridDim.x * blockDim.x)
    out[i] = static_cast<int>(i * i);
}

/// One block adds them up, in dynamic shared memory.
__global__ void total(const int *in, int count, long *out) {
  partial[threadIdx.x] = 0;
  for (int i = static_cast<int>(threadIdx.x); i < count; i += static_cast<int>(blockDim.x))
    partial[threadIdx.x] += in[i];
  __syncthreads();
  for (unsigned i = 0; threadIdx.x == 0 && i < blockDim.x; ++i)
    *out += partial[i];
}

template <class T> struct Line {
  char tag;
  T slope;
  T *out;
  short offsets[3];
};

struct Nothing {};

template <class T, int Stride>
__global__ void draw(Nothing /*first*/, bool negate, Line<T> line, short last) {
  const T value = line.slope * threadIdx.x + line.offsets[2] + line.tag + last;
  line.out[threadIdx.x * Stride] = negate ? -value : value;
}

__global__ void where(unsigned *out) {
  out[gridtest::thread_index()] = blockIdx.y * 100 + threadIdx.z * 10 + threadIdx.x;
}

struct Counted {
  __device__ Counted(int *out, int *ends) : out(out), ends(ends) {}
  __device__ Counted(const Counted &other) : out(other.out), ends(nullptr) {}
  __device__ ~Counted() {
    if (ends)
      ++*ends;
  }
  int *out, *ends;
};

// NOLINTNEXTLINE(performance-unnecessary-value-param)
__global__ void through(Counted counted) { counted.out[threadIdx.x] = 4; }

__global__ __launch_bounds__(64) void narrow(int *out) { out[threadIdx.x] = 1; }

__global__ void crash(int *out) {
  if (!out)
    __builtin_trap();
  out[threadIdx.x + 4] = 1; // Overrun
}

__device__ void helper(int *out) { *out = 1; }

TEST(Kernels, FormAPipelineOnTwoGrids) {
  const int count = 1000;
  std::vector<int> values(count);
  std::vector<long> sum(1);
  const volatile int local = 42;
  gridtest::launch({.blocks = 4, .threads = 96}, squares, values.size(), values.data());
  gridtest::launch({.threads = 33, .shared_bytes = 33 * sizeof(long)}, total, values.data(), count,
                   sum.data());
  EXPECT_EQ(sum[0], (count - 1L) * count * (2 * count - 1) / 6);
  EXPECT_EQ(local, 42);
}

TEST(Kernels, MayHaveAllTheSharedMemory) {
  std::vector<int> values(8, 1);
  std::vector<long> sum(1);
  gridtest::launch({.threads = 8, .shared_bytes = 64 << 10}, total, values.data(), 8, sum.data());
  EXPECT_EQ(sum[0], 8);
}

TEST(Kernels, MayBeTemplatesWithStructArguments) {
  std::vector<double> out(6);
  gridtest::launch({.threads = 3}, draw<double, 2>, Nothing{}, true,
                   Line<double>{1, 0.5, out.data(), {0, 0, 20}}, 300);
  EXPECT_THAT(out, testing::ElementsAre(-321, 0, -321.5, 0, -322, 0));
}

TEST(Kernels, TakeThreeDimensions) {
  std::vector<unsigned> out(8);
  gridtest::launch({.blocks = dim3(1, 2), .threads = {2, 1, 2}}, where, out.data());
  EXPECT_THAT(out, testing::ElementsAre(0, 1, 10, 11, 100, 101, 110, 111));
}

TEST(Kernels, DestroyNoArgument) {
  std::vector<int> out(3), ends(1);
  gridtest::launch({.threads = 3}, through, Counted(out.data(), ends.data()));
  EXPECT_THAT(out, testing::Each(4));
  EXPECT_EQ(ends[0], 1);
}

TEST(Kernels, MayBeChosenAtRunTime) {
  std::vector<int> out(64);
  void (*const volatile kernel)(int *) = narrow;
  gridtest::launch({.threads = 64}, kernel, out.data());
  EXPECT_THAT(out, testing::Each(1));
}

TEST(Kernels, MayBeLambdas) {
  std::vector<int> out(2);
  int *data = out.data();
  gridtest::launch({.blocks = 2}, [=](int add) { data[blockIdx.x] = add; }, 9);
  EXPECT_THAT(out, testing::Each(9));
}

#ifndef __HIP__
// NOLINTBEGIN(modernize-use-nullptr): clang supplies a 0 for the stream.
TEST(Kernels, TakeChevrons) {
  std::vector<float> out(2);
  draw<float, 1><<<1, 2>>>(Nothing{}, false, Line<float>{1, 2, out.data(), {0, 0, 20}}, 300);
  EXPECT_THAT(out, testing::ElementsAre(321, 323));
}

TEST(DISABLED_Fails, Chevrons) { crash<<<1, 1>>>(nullptr); } // Chevrons
// NOLINTEND(modernize-use-nullptr)
#endif

TEST(KernelDeathTest, DiesInAKernel) {
  std::vector<int> out(64);
  gridtest::launch({.threads = 64}, narrow, out.data());
  EXPECT_EXIT(gridtest::launch({}, crash, nullptr), testing::KilledBySignal(4), "");
  gridtest::launch({.threads = 8}, squares, 8, out.data());
  EXPECT_EQ(out[7] + out[8], 50);
}

TEST(DISABLED_Fails, Trap) { gridtest::launch({}, crash, nullptr); } // Trap

TEST(DISABLED_Simulated, Fault) {
  std::vector<int> out(4);
  gridtest::launch({}, crash, out.data()); // Fault
}

TEST(DISABLED_Fails, Bounds) { gridtest::launch({.threads = 65}, narrow, nullptr); } // Bounds

TEST(DISABLED_Fails, Shared) {
  gridtest::launch({.shared_bytes = 1 << 20}, total, nullptr, 0, nullptr); // Shared
}

TEST(DISABLED_Fails, Stack) {
  int local[64];
  gridtest::launch({}, narrow, local); // Stack
}

TEST(DISABLED_Fails, StackInAStruct) {
  double local = 0;
  const Line<double> line{0, 0, &local, {}};
  gridtest::launch({}, draw<double, 2>, Nothing{}, true, line, 0); // StackInAStruct
}

TEST(DISABLED_Fails, NoKernel) { gridtest::launch({}, helper, nullptr); } // NoKernel

} // namespace
