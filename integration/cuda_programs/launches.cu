// Devices, launches, what kernels may call, and the runtime's rules for errors.
#include "support.h"

#include <cassert>
#include <cooperative_groups.h>
#include <cstdio>
#include <cstdlib>

namespace {

using Devices = Runtime;
using Launches = Runtime;
using Errors = Runtime;

int attribute(cudaDeviceAttr which) {
  int value = -1;
  EXPECT_CUDA(cudaDeviceGetAttribute(&value, which, 0), cudaSuccess);
  return value;
}

TEST_F(Devices, HaveTheLimitsOfTheProgrammingGuide) {
  cudaDeviceProp device{};
  CHECK(cudaGetDeviceProperties(&device, 0));
  EXPECT_GT(std::strlen(device.name), 0U);
  EXPECT_EQ(device.warpSize, 32);
  EXPECT_EQ(Ints(device.maxThreadsDim, device.maxThreadsDim + 3), (Ints{1024, 1024, 64}));
  EXPECT_EQ(Ints(device.maxGridSize, device.maxGridSize + 3), (Ints{0x7fffffff, 65535, 65535}));
  EXPECT_EQ(device.sharedMemPerBlock, 48U << 10);
  EXPECT_EQ(device.totalConstMem, 64U << 10);
  EXPECT_EQ(device.regsPerMultiprocessor, 64 << 10);
  EXPECT_EQ(device.major, attribute(cudaDevAttrComputeCapabilityMajor));
  EXPECT_EQ(device.multiProcessorCount, attribute(cudaDevAttrMultiProcessorCount));
  EXPECT_EQ(device.sharedMemPerBlockOptin,
            size_t(attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)));
  EXPECT_EQ(device.sharedMemPerBlockOptin + device.reservedSharedMemPerBlock,
            device.sharedMemPerMultiprocessor);
  EXPECT_TRUE(device.managedMemory && device.cooperativeLaunch && device.memoryPoolsSupported);
}

TEST_F(Devices, AreNumberedFromZero) {
  int count = 0, device = -1, runtime = 0, driver = 0;
  cudaDeviceProp properties{};
  CHECK(cudaGetDeviceCount(&count));
  EXPECT_CUDA(cudaSetDevice(count), cudaErrorInvalidDevice);
  EXPECT_CUDA(cudaSetDevice(-1), cudaErrorInvalidDevice);
  EXPECT_CUDA(cudaGetDeviceProperties(&properties, count), cudaErrorInvalidDevice);
  CHECK(cudaSetDevice(count - 1));
  CHECK(cudaGetDevice(&device));
  EXPECT_EQ(device, count - 1);
  std::thread([&] { CHECK(cudaGetDevice(&device)); }).join();
  EXPECT_EQ(device, 0);
  CHECK(cudaSetDevice(0));
  CHECK(cudaRuntimeGetVersion(&runtime));
  CHECK(cudaDriverGetVersion(&driver));
  EXPECT_EQ(runtime / 1000, CUDART_VERSION / 1000);
  EXPECT_GE(driver / 1000, runtime / 1000);
}

TEST_F(Devices, AResetTakesAllThatWasMade) {
  void *memory = nullptr;
  size_t stack = 0;
  CHECK(cudaMalloc(&memory, 4));
  CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  CHECK(cudaDeviceGetLimit(&stack, cudaLimitStackSize));
  EXPECT_GE(stack, 4096U);
  CHECK(cudaDeviceReset());
  EXPECT_CUDA(cudaFree(memory), cudaErrorInvalidValue);
  const DeviceArray<int> value({1});
  append<<<1, 1>>>(value.data(), 2);
  EXPECT_EQ(value.read(), Ints{12});
}

__global__ void do_nothing() {}

__global__ void __launch_bounds__(128) reverse(int *values) {
  __shared__ int fixed[128];
  extern __shared__ int dynamic[];
  fixed[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  dynamic[threadIdx.x] = fixed[blockDim.x - 1 - threadIdx.x];
  values[threadIdx.x] = dynamic[threadIdx.x];
}

TEST_F(Launches, ABadShapeIsAnErrorThatPasses) {
  const auto error_of = [](dim3 blocks, dim3 threads) {
    do_nothing<<<blocks, threads>>>();
    return cudaGetLastError();
  };
  EXPECT_CUDA(error_of(0, 1), cudaErrorInvalidConfiguration);
  EXPECT_CUDA(error_of(1, 1025), cudaErrorInvalidConfiguration);
  EXPECT_CUDA(error_of(1, dim3(32, 32, 2)), cudaErrorInvalidConfiguration);
  EXPECT_CUDA(error_of(1, dim3(1, 1, 65)), cudaErrorInvalidConfiguration);
  EXPECT_CUDA(error_of(dim3(1, 65536), 1), cudaErrorInvalidConfiguration);
  EXPECT_CUDA(error_of(1, 1024), cudaSuccess);
  EXPECT_CUDA(cudaLaunchKernel(nullptr, 1, 1, nullptr, 0, nullptr), cudaErrorInvalidDeviceFunction);
}

TEST_F(Launches, MuchSharedMemoryMustBeAskedFor) {
  const DeviceArray<int> values({1, 2, 3});
  const int most = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - 512;
  const auto limit = cudaFuncAttributeMaxDynamicSharedMemorySize;
  cudaFuncAttributes attributes{};
  CHECK(cudaFuncGetAttributes(&attributes, reverse));
  EXPECT_EQ(attributes.maxThreadsPerBlock, 128);
  EXPECT_EQ(attributes.sharedSizeBytes, 512U);
  EXPECT_EQ(attributes.ptxVersion * 10, __CUDA_ARCH_LIST__);
  ASSERT_EQ(attributes.maxDynamicSharedSizeBytes, (48 << 10) - 512);
  reverse<<<1, 3, most>>>(values.data());
  EXPECT_CUDA(cudaGetLastError(), cudaErrorInvalidValue);
  EXPECT_CUDA(cudaFuncSetAttribute(reverse, limit, most + 1), cudaErrorInvalidValue);
  CHECK(cudaFuncSetAttribute(reverse, limit, most));
  reverse<<<1, 3, most>>>(values.data());
  EXPECT_EQ(values.read(), (Ints{3, 2, 1}));
  CHECK(cudaFuncSetAttribute(reverse, limit, attributes.maxDynamicSharedSizeBytes));
}

TEST_F(Launches, OccupancyFollowsThreadsAndSharedMemory) {
  int blocks = 0, threads = 0;
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, do_nothing, 256, 0));
  EXPECT_EQ(blocks, attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / 256);
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, do_nothing, 1, 0));
  EXPECT_EQ(blocks, attribute(cudaDevAttrMaxBlocksPerMultiprocessor));
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, do_nothing, 32, 24 << 10));
  EXPECT_EQ(blocks, attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) /
                        ((24 << 10) + attribute(cudaDevAttrReservedSharedMemoryPerBlock)));
  CHECK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, reverse));
  EXPECT_EQ(threads, 128);
  EXPECT_EQ(blocks % attribute(cudaDevAttrMultiProcessorCount), 0);
}

/// Each block reads what the next one wrote, twice over.
__global__ void rotate_blocks(int *values) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  for (int turn = 0; turn < 2; ++turn) {
    const int next = values[(blockIdx.x + 1) % gridDim.x];
    grid.sync();
    if (threadIdx.x == 0)
      values[blockIdx.x] = next;
    grid.sync();
  }
}

TEST_F(Launches, ACooperativeGridSynchronisesIfItFits) {
  int blocks = 0;
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, rotate_blocks, 64, 0));
  blocks *= attribute(cudaDevAttrMultiProcessorCount);
  Ints start(blocks), expected(blocks);
  for (int block = 0; block < blocks; ++block)
    start[(block + 2) % blocks] = expected[block] = block;
  const DeviceArray<int> values(start);
  int *pointer = values.data();
  void *arguments[] = {static_cast<void *>(&pointer)};
  EXPECT_CUDA(cudaLaunchCooperativeKernel(rotate_blocks, blocks + 1, 64, arguments),
              cudaErrorCooperativeLaunchTooLarge);
  cudaLaunchAttribute cooperative{};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = 1;
  const cudaLaunchConfig_t config{dim3(blocks), dim3(64), 0, nullptr, &cooperative, 1};
  CHECK(cudaLaunchKernelEx(&config, rotate_blocks, pointer));
  EXPECT_EQ(values.read(), expected);
}

struct Large {
  int values[2000];
};

__global__ void pick(const __grid_constant__ Large large, int *index) {
  *index = large.values[*index];
}

TEST_F(Launches, ArgumentsMayExceed4096Bytes) {
  Large large{};
  large.values[1999] = 5;
  const DeviceArray<int> index({1999});
  pick<<<1, 1>>>(large, index.data());
  EXPECT_EQ(index.read(), Ints{5});
}

__global__ void greet(double half) {
  printf("%s %d: %.2f %llx\n", "thread", int(threadIdx.x), half, 1ULL << 40);
}

TEST_F(Launches, KernelsPrint) {
  testing::internal::CaptureStdout();
  greet<<<1, 1>>>(0.5);
  cudaDeviceSynchronize();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "thread 0: 0.50 10000000000\n");
}

__global__ void make_blocks(int **blocks) {
  blocks[threadIdx.x] = static_cast<int *>(malloc(threadIdx.x == 0 ? size_t{1} << 30 : 4));
  if (blocks[threadIdx.x] != nullptr)
    *blocks[threadIdx.x] = int(threadIdx.x);
}

__global__ void free_blocks(int **blocks, int *values) {
  values[threadIdx.x] = blocks[threadIdx.x] != nullptr ? *blocks[threadIdx.x] : -1;
  free(blocks[threadIdx.x]);
}

TEST_F(Launches, KernelsAllocateFromAHeapThatOutlivesThem) {
  const DeviceArray<int *> blocks(std::vector<int *>(3));
  const DeviceArray<int> values(Ints(3));
  make_blocks<<<1, 3>>>(blocks.data());
  free_blocks<<<1, 3>>>(blocks.data(), values.data());
  EXPECT_EQ(values.read(), (Ints{-1, 1, 2}));
}

TEST_F(Errors, TheLastIsKeptForEachThreadUntilItIsTaken) {
  cudaSetDevice(-1);
  CHECK(cudaDeviceSynchronize());
  std::thread([] { EXPECT_CUDA(cudaPeekAtLastError(), cudaSuccess); }).join();
  EXPECT_CUDA(cudaPeekAtLastError(), cudaErrorInvalidDevice);
  EXPECT_CUDA(cudaGetLastError(), cudaErrorInvalidDevice);
  EXPECT_CUDA(cudaGetLastError(), cudaSuccess);
}

__global__ void misbehave(int how, char *memory) {
  assert(how != 0);
  if (how == 1)
    __trap();
  *reinterpret_cast<volatile int *>(memory) = 1;
}

/// Each of these poisons its process and is a finding on the simulator, so it runs alone.
void expect_sticky(int how, char *memory, const char *error) {
  misbehave<<<1, 1>>>(how, memory);
  EXPECT_STREQ(cudaGetErrorName(cudaDeviceSynchronize()), error);
  EXPECT_STREQ(cudaGetErrorName(cudaGetLastError()), error);
  EXPECT_STREQ(cudaGetErrorName(cudaMalloc(&memory, 4)), error);
  EXPECT_STREQ(cudaGetErrorName(cudaFree(nullptr)), error);
  cudaGetLastError();
  do_nothing<<<1, 1>>>();
  EXPECT_STREQ(cudaGetErrorName(cudaGetLastError()), error);
}

TEST(DISABLED_Sticky, Assertion) { expect_sticky(0, nullptr, "cudaErrorAssert"); }
TEST(DISABLED_Sticky, Trap) { expect_sticky(1, nullptr, "cudaErrorLaunchFailure"); }
TEST(DISABLED_Sticky, StrayStore) { expect_sticky(2, nullptr, "cudaErrorIllegalAddress"); }

TEST(DISABLED_Sticky, MisalignedStore) {
  const DeviceArray<char> memory(std::vector<char>(8));
  expect_sticky(2, memory.data() + 1, "cudaErrorMisalignedAddress");
}

} // namespace
