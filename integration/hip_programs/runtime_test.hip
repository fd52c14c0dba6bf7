// What programs ask of the HIP runtime. Every test passes, also under the checkers.
#include "buffer.h"

#include <hip/hip_cooperative_groups.h>

#include <chrono>
#include <thread>

__device__ int counter = 5;
__constant__ int table[4];
__managed__ int managed_total = 3;

namespace {

__global__ void add(int *values, int count, int amount) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count)
    values[i] += amount;
}

void start_adding(int *values, int count, int amount, hipStream_t stream = nullptr) {
  add<<<(count + 255) / 256, 256, 0, stream>>>(values, count, amount);
  EXPECT_HIP(hipGetLastError());
}

struct Stream {
  explicit Stream(int priority = 0) {
    EXPECT_HIP(hipStreamCreateWithPriority(&handle, hipStreamNonBlocking, priority));
  }
  ~Stream() { EXPECT_HIP(hipStreamDestroy(handle)); }
  operator hipStream_t() const { return handle; }

  hipStream_t handle = nullptr;
};

__global__ void get_warp_size(int *size) { *size = __builtin_amdgcn_wavefrontsize(); }

TEST(Device, HasTheWarpsThatItReports) {
  hipDeviceProp_t properties;
  EXPECT_HIP(hipGetDeviceProperties(&properties, 0));
  const Buffer<int> size(1);
  get_warp_size<<<1, 1>>>(size.get());
  EXPECT_EQ(size.read()[0], properties.warpSize);
}

TEST(Device, CountsFreeMemory) {
  size_t before = 0, after = 0, total = 0;
  EXPECT_HIP(hipMemGetInfo(&before, &total));
  const Buffer<char> buffer(64 << 20);
  EXPECT_HIP(hipMemGetInfo(&after, &total));
  EXPECT_EQ(before - after, buffer.bytes());
  void *too_much = nullptr;
  EXPECT_EQ(hipMalloc(&too_much, total + 1), hipErrorOutOfMemory);
}

// The runtime stages a small copy, and locks the pages of a large one.
TEST(Memory, CopiesAtEverySize) {
  for (const int count : {1, 1000, 100'003, 9'000'001}) {
    const Buffer<int> from(counting(count)), to(count);
    EXPECT_HIP(hipMemcpy(to.get(), from.get(), from.bytes(), hipMemcpyDeviceToDevice));
    EXPECT_TRUE(to.read() == counting(count)) << count;
  }
}

TEST(Memory, SetsBytesAndWords) {
  const Buffer<int> buffer(counting(6));
  EXPECT_HIP(hipMemset(reinterpret_cast<char *>(buffer.get()) + 1, 0x7f, 7));
  EXPECT_HIP(hipMemsetD32(buffer.get() + 3, -2, 2));
  start_adding(buffer.get(), 6, 0);
  EXPECT_EQ(buffer.read(), (std::vector{0x7f7f7f00, 0x7f7f7f7f, 2, -2, -2, 5}));
}

TEST(Memory, CopiesRectangles) {
  constexpr size_t k_row = 5 * sizeof(int);
  int *rows = nullptr, *pinned = nullptr;
  size_t pitch = 0;
  EXPECT_HIP(hipMallocPitch(reinterpret_cast<void **>(&rows), &pitch, k_row, 3));
  EXPECT_HIP(hipHostMalloc(&pinned, 4 * sizeof(int)));
  EXPECT_HIP(hipMemcpy2D(rows, pitch, counting(15).data(), k_row, k_row, 3, hipMemcpyHostToDevice));
  EXPECT_HIP(hipMemcpy2D(pinned, 8, rows + pitch / sizeof(int) + 2, pitch, 8, 2, hipMemcpyDefault));
  EXPECT_EQ(std::vector(pinned, pinned + 4), (std::vector{7, 8, 12, 13}));
  EXPECT_HIP(hipHostFree(pinned));
  EXPECT_HIP(hipFree(rows));
}

__global__ void gather_bits(unsigned *word) { atomicOr(word, 1U << threadIdx.x % 8); }

TEST(Memory, ManagedTakesAnyAtomic) {
  unsigned *word = nullptr;
  EXPECT_HIP(hipMallocManaged(&word, sizeof *word));
  *word = 0x100;
  EXPECT_HIP(hipMemPrefetchAsync(word, sizeof *word, 0));
  gather_bits<<<2, 64>>>(word);
  EXPECT_HIP(hipDeviceSynchronize());
  EXPECT_EQ(*word, 0x1ffU);
  EXPECT_HIP(hipFree(word));
}

TEST(Memory, PinnedIsReachedByKernels) {
  for (const unsigned flags : {hipHostMallocDefault + 0U, hipHostMallocNonCoherent + 0U}) {
    unsigned *word = nullptr;
    EXPECT_HIP(hipHostMalloc(&word, sizeof *word, flags));
    *word = 0;
    gather_bits<<<1, 3>>>(word);
    EXPECT_HIP(hipDeviceSynchronize());
    EXPECT_EQ(*word, 7U);
    EXPECT_HIP(hipHostFree(word));
  }
}

TEST(Memory, RegisteredIsReachedByKernels) {
  std::vector<int> values = counting(300);
  void *mapped = nullptr;
  EXPECT_HIP(hipHostRegister(values.data(), 300 * sizeof(int), hipHostRegisterMapped));
  EXPECT_HIP(hipHostGetDevicePointer(&mapped, values.data(), 0));
  start_adding(static_cast<int *>(mapped), 300, 4);
  EXPECT_HIP(hipDeviceSynchronize());
  EXPECT_HIP(hipHostUnregister(values.data()));
  EXPECT_EQ(values, counting(300, 4));
}

TEST(Memory, ComesFromAPool) {
  const Stream stream;
  std::vector<int> values = counting(100);
  void *memory = nullptr;
  EXPECT_HIP(hipMallocAsync(&memory, 400, stream));
  EXPECT_HIP(hipMemcpyAsync(memory, values.data(), 400, hipMemcpyHostToDevice, stream));
  start_adding(static_cast<int *>(memory), 100, 2, stream);
  EXPECT_HIP(hipMemcpyAsync(values.data(), memory, 400, hipMemcpyDeviceToHost, stream));
  EXPECT_HIP(hipFreeAsync(memory, stream));
  EXPECT_HIP(hipStreamSynchronize(stream));
  EXPECT_EQ(values, counting(100, 2));
}

__global__ void sum_table() {
  atomicAdd(&counter, table[threadIdx.x]);
  atomicMax(&managed_total, table[threadIdx.x]);
}

TEST(Symbols, AreReadAndWritten) {
  const Buffer<int> half(std::vector{30, 40});
  EXPECT_HIP(hipMemcpyToSymbol(table, counting(2, 1).data(), 8));
  EXPECT_HIP(hipMemcpyToSymbol(table, half.get(), 8, 8, hipMemcpyDeviceToDevice));
  sum_table<<<1, 4>>>();
  int sum = 0;
  EXPECT_HIP(hipMemcpyFromSymbol(&sum, counter, sizeof sum));
  EXPECT_EQ(sum, 5 + 1 + 2 + 30 + 40);
  EXPECT_EQ(managed_total, 40);
}

__global__ void await_flag(const volatile int *flag, int *value) {
  while (*flag == 0)
    __builtin_amdgcn_s_sleep(1);
  *value *= 10;
}

TEST(Streams, WaitForEachOthersEvents) {
  const Stream first, second(-1);
  const Buffer<int> value(std::vector{1});
  int *flag = nullptr;
  hipEvent_t start = nullptr, end = nullptr;
  EXPECT_HIP(hipHostMalloc(&flag, sizeof *flag));
  EXPECT_HIP(hipEventCreate(&start));
  EXPECT_HIP(hipEventCreate(&end));
  *flag = 0;
  EXPECT_HIP(hipEventRecord(start, first));
  await_flag<<<1, 1, 0, first>>>(flag, value.get());
  EXPECT_HIP(hipEventRecord(end, first));
  EXPECT_HIP(hipStreamWaitEvent(second, end, 0));
  start_adding(value.get(), 1, 2, second);
  EXPECT_EQ(hipStreamQuery(second), hipErrorNotReady);
  __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
  EXPECT_HIP(hipStreamSynchronize(second));
  EXPECT_EQ(value.read()[0], 12);
  float milliseconds = 0;
  EXPECT_HIP(hipEventElapsedTime(&milliseconds, start, end));
  EXPECT_GT(milliseconds, 0);
  EXPECT_HIP(hipEventDestroy(start));
  EXPECT_HIP(hipEventDestroy(end));
  EXPECT_HIP(hipHostFree(flag));
}

TEST(Streams, AreAwaitedForAsLongAsItTakes) {
  int *words = nullptr;
  EXPECT_HIP(hipHostMalloc(&words, 2 * sizeof *words));
  words[0] = 0;
  words[1] = 4;
  await_flag<<<1, 1>>>(words, words + 1);
  std::thread later([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    __atomic_store_n(words, 1, __ATOMIC_RELEASE);
  });
  int result = 0;
  EXPECT_HIP(hipMemcpy(&result, words + 1, sizeof result, hipMemcpyDeviceToHost));
  EXPECT_EQ(result, 40);
  later.join();
  EXPECT_HIP(hipHostFree(words));
}

TEST(Streams, CallTheHostInOrder) {
  const Stream stream;
  int *value = nullptr;
  EXPECT_HIP(hipMallocManaged(&value, sizeof *value));
  *value = 1;
  const auto triple = [](hipStream_t, hipError_t, void *place) { *static_cast<int *>(place) *= 3; };
  start_adding(value, 1, 1, stream);
  EXPECT_HIP(hipStreamAddCallback(stream, triple, value, 0));
  start_adding(value, 1, 1, stream);
  EXPECT_HIP(hipStreamSynchronize(stream));
  EXPECT_EQ(*value, 7);
  EXPECT_HIP(hipFree(value));
}

TEST(Streams, WaitForAValue) {
  const Stream waiting, writing;
  const Buffer<int> value(std::vector{1});
  void *signal = nullptr;
  EXPECT_HIP(hipExtMallocWithFlags(&signal, 8, hipMallocSignalMemory));
  EXPECT_HIP(hipStreamWaitValue64(waiting, signal, 42, hipStreamWaitValueEq));
  start_adding(value.get(), 1, 2, waiting);
  EXPECT_EQ(hipStreamQuery(waiting), hipErrorNotReady);
  EXPECT_HIP(hipStreamWriteValue64(writing, signal, 42, 0));
  EXPECT_HIP(hipStreamSynchronize(waiting));
  EXPECT_EQ(value.read()[0], 3);
  EXPECT_HIP(hipFree(signal));
}

TEST(Streams, ServeManyThreads) {
  std::vector<std::thread> threads;
  for (int each = 0; each < 6; ++each)
    threads.emplace_back([each] {
      const Stream stream;
      const Buffer<int> values(counting(300));
      for (int round = 0; round < 50; ++round)
        start_adding(values.get(), 300, each, stream);
      EXPECT_HIP(hipStreamSynchronize(stream));
      EXPECT_EQ(values.read(), counting(300, 50 * each));
    });
  for (std::thread &thread : threads)
    thread.join();
}

TEST(Graphs, ReplayWhatWasCaptured) {
  const Stream stream;
  const Buffer<int> values(counting(500)), copy(500);
  hipGraph_t graph = nullptr;
  hipGraphExec_t ready = nullptr;
  EXPECT_HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  start_adding(values.get(), 500, 1, stream);
  EXPECT_HIP(hipMemcpyAsync(copy.get(), values.get(), 2000, hipMemcpyDeviceToDevice, stream));
  start_adding(values.get(), 500, 10, stream);
  EXPECT_HIP(hipStreamEndCapture(stream, &graph));
  EXPECT_HIP(hipGraphInstantiate(&ready, graph, nullptr, nullptr, 0));
  for (int round = 0; round < 3; ++round)
    EXPECT_HIP(hipGraphLaunch(ready, stream));
  EXPECT_HIP(hipStreamSynchronize(stream));
  EXPECT_EQ(values.read(), counting(500, 33));
  EXPECT_EQ(copy.read(), counting(500, 23));
  EXPECT_HIP(hipGraphExecDestroy(ready));
  EXPECT_HIP(hipGraphDestroy(graph));
}

__global__ void greet() {
  if (threadIdx.x == 65)
    printf("%s %d %.2f\n", "block", static_cast<int>(blockIdx.x), 0.25);
}

TEST(Kernels, Print) {
  testing::internal::CaptureStdout();
  greet<<<1, 128>>>();
  EXPECT_HIP(hipDeviceSynchronize());
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "block 0 0.25\n");
}

__global__ void make_lists(int **lists, int length) {
  const int self = blockIdx.x * blockDim.x + threadIdx.x;
  lists[self] = static_cast<int *>(malloc(length * sizeof(int)));
  lists[self][length - 1] = self;
}

__global__ void free_lists(int **lists, int length, int *lasts) {
  const int self = blockIdx.x * blockDim.x + threadIdx.x;
  lasts[self] = lists[self][length - 1];
  free(lists[self]);
}

// Small blocks come from slabs, and the host allocates each large one.
TEST(Kernels, Allocate) {
  const Buffer<int *> lists(256);
  const Buffer<int> lasts(256);
  for (const int length : {3, 100, 5000}) {
    make_lists<<<2, 128>>>(lists.get(), length);
    free_lists<<<2, 128>>>(lists.get(), length, lasts.get());
    EXPECT_EQ(lasts.read(), counting(256));
  }
}

__global__ void find_largest(float *largest) {
  __hip_atomic_fetch_max(largest, static_cast<float>(threadIdx.x), __ATOMIC_RELAXED,
                         __HIP_MEMORY_SCOPE_SYSTEM);
}

// The compiler makes a plain load and a loop of it.
TEST(Kernels, UseAnAtomicThatTheProcessorLacks) {
  const Buffer<float> largest(std::vector{0.0F});
  find_largest<<<2, 256>>>(largest.get());
  EXPECT_EQ(largest.read()[0], 255);
}

[[gnu::noinline]] __device__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__global__ void recurse(int *values) { values[threadIdx.x] = fibonacci(values[threadIdx.x]); }

TEST(Kernels, Recurse) {
  const Buffer<int> values(counting(4, 5));
  recurse<<<1, 4>>>(values.get());
  EXPECT_EQ(values.read(), (std::vector{5, 8, 13, 21}));
}

__global__ void rotate_blocks(int *values) {
  const int next = values[(blockIdx.x + 1) % gridDim.x];
  cooperative_groups::this_grid().sync();
  if (threadIdx.x == 0)
    values[blockIdx.x] = next;
}

TEST(Kernels, SynchronizeAGrid) {
  const Buffer<int> values(counting(24));
  int *pointer = values.get();
  void *arguments[] = {&pointer};
  EXPECT_HIP(hipLaunchCooperativeKernel(rotate_blocks, 24, 64, arguments, 0, nullptr));
  std::vector<int> expected = counting(24, 1);
  expected.back() = 0;
  EXPECT_EQ(values.read(), expected);
}

__global__ __launch_bounds__(64) void narrow() {}

TEST(Kernels, AreRefusedPastTheirLimits) {
  narrow<<<1, 2048>>>();
  EXPECT_NE(hipGetLastError(), hipSuccess);
  narrow<<<1, 128>>>();
  EXPECT_NE(hipGetLastError(), hipSuccess);
}

} // namespace
