// Mistakes of host code. Each test must fail on the simulator; most would pass on a GPU, most days.
// A comment "BUG: TEXT" stands above the line to be blamed, as in the corpus of kernels.
#include "support.h"

namespace {

template <typename T> T *managed(T value) {
  T *place = nullptr;
  cudaMallocManaged(&place, sizeof value);
  *place = value;
  return place;
}

TEST(Mistake, ManagedMemoryReadWithoutWaiting) {
  int *value = managed(1);
  append<<<1, 1>>>(value, 2);
  // BUG: Which is: 1
  EXPECT_EQ(*value, 12);
  cudaFree(value);
}

TEST(Mistake, PinnedCopyReadWithoutWaiting) {
  const DeviceArray<int> value({7});
  int *pinned = nullptr;
  CHECK(cudaMallocHost(&pinned, sizeof(int)));
  *pinned = 0;
  CHECK(cudaMemcpyAsync(pinned, value.data(), sizeof(int), cudaMemcpyDeviceToHost));
  // BUG: Which is: 0
  EXPECT_EQ(*pinned, 7);
  cudaFreeHost(pinned);
}

TEST(Mistake, StreamsWithoutAnEvent) {
  const Stream first, second;
  int *order = managed(0);
  append<<<1, 1, 0, first>>>(order, 1);
  append<<<1, 1, 0, second>>>(order, 2);
  CHECK(cudaDeviceSynchronize());
  // BUG: Which is: 21
  EXPECT_EQ(*order, 12);
  cudaFree(order);
}

TEST(Mistake, NonBlockingStreamAfterASet) {
  const Stream stream(cudaStreamNonBlocking);
  const DeviceArray<int> value({5});
  CHECK(cudaMemsetAsync(value.data(), 0, sizeof(int), cudaStreamLegacy));
  append<<<1, 1, 0, stream>>>(value.data(), 1);
  CHECK(cudaDeviceSynchronize());
  // BUG: Which is: { 0 }
  EXPECT_EQ(value.read(), Ints{1});
}

TEST(Mistake, BranchesOfAGraphTakenForOrdered) {
  const Stream origin, side;
  const Event fork, join;
  int *order = managed(0);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  CHECK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
  CHECK(cudaEventRecord(fork, origin));
  CHECK(cudaStreamWaitEvent(side, fork));
  append<<<1, 1, 0, origin>>>(order, 1);
  append<<<1, 1, 0, side>>>(order, 2);
  CHECK(cudaEventRecord(join, side));
  CHECK(cudaStreamWaitEvent(origin, join));
  CHECK(cudaStreamEndCapture(origin, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph, 0));
  CHECK(cudaGraphLaunch(executable, origin));
  CHECK(cudaStreamSynchronize(origin));
  // BUG: Which is: 21
  EXPECT_EQ(*order, 12);
  cudaFree(order);
}

TEST(Mistake, AllocationNeverFreed) {
  void *memory = nullptr;
  // BUG: Leak: 24 bytes in 1 allocation
  cudaMalloc(&memory, 24);
}

// BUG in CopyTooShort: nothing has written offset 12 of a device allocation of 16 bytes
__global__ void double_values(int *values) { values[threadIdx.x] *= 2; }

TEST(Mistake, CopyTooShort) {
  const unsigned written[3] = {1, 0xffff7fff, 3};
  int *first = nullptr, *second = nullptr;
  cudaMalloc(&first, 16);
  cudaMalloc(&second, 16);
  cudaMemcpy(first, written, sizeof written, cudaMemcpyHostToDevice);
  cudaMemcpy(second, first, 16, cudaMemcpyDeviceToDevice);
  double_values<<<1, 4>>>(second);
  cudaFree(first);
  cudaFree(second);
}

// BUG in ManagedMemoryNeverSet: nothing has written offset 4 of a managed allocation
__global__ void count_in(int *counts) { atomicAdd(&counts[threadIdx.x], 1); }

TEST(Mistake, ManagedMemoryNeverSet) {
  int *counts = nullptr;
  cudaMallocManaged(&counts, 8);
  counts[0] = 0;
  count_in<<<1, 2>>>(counts);
  cudaFree(counts);
}

// BUG in RaceInManagedMemory: Race
__global__ void write_index(unsigned *place) { *place = threadIdx.x; }

TEST(Mistake, RaceInManagedMemory) {
  unsigned *place = managed(0U);
  write_index<<<1, 2>>>(place);
  cudaFree(place);
}

// BUG in FreedInAnotherStream: , which was freed at
__global__ void clear(int *value) { *value = 0; }

TEST(Mistake, FreedInAnotherStream) {
  const Stream user, other;
  int *value = nullptr;
  cudaMallocAsync(&value, sizeof(int), user);
  clear<<<1, 1, 0, user>>>(value);
  cudaFreeAsync(value, other);
}

// BUG in PageableMemoryGivenToAKernel: Invalid write of 4 bytes
__global__ void set(int *value) { *value = 1; }

TEST(Mistake, PageableMemoryGivenToAKernel) {
  static int value;
  set<<<1, 1>>>(&value);
}

TEST(Mistake, FunctionThatIsNotSimulated) {
  cudaIpcMemHandle_t handle;
  // BUG: The simulator does not support cudaIpcGetMemHandle.
  EXPECT_CUDA(cudaIpcGetMemHandle(&handle, nullptr), cudaErrorNotSupported);
}

} // namespace
