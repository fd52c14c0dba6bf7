// Memory of every kind, copies, sets and symbols, as the CUDA Runtime API reference has them.
#include "support.h"

#include <numeric>

__device__ int device_table[4] = {1, 2, 3, 4};
__constant__ int constant_factor;

namespace {

using Memory = Runtime;
using Copies = Runtime;
using Symbols = Runtime;
using Pools = Runtime;

cudaPointerAttributes attributes_of(const void *pointer) {
  cudaPointerAttributes attributes{};
  EXPECT_CUDA(cudaPointerGetAttributes(&attributes, pointer), cudaSuccess);
  return attributes;
}

TEST_F(Memory, IsAlignedAndCounted) {
  size_t before = 0, after = 0, total = 0;
  void *memory = nullptr;
  CHECK(cudaMemGetInfo(&before, &total));
  CHECK(cudaMalloc(&memory, 64 << 20));
  CHECK(cudaMemGetInfo(&after, &total));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(memory) % 256, 0U);
  EXPECT_LT(after, before);
  EXPECT_LE(before, total);
  CHECK(cudaFree(memory));
}

TEST_F(Memory, BadAllocationsAndFreesAreErrorsThatPass) {
  char *memory = nullptr;
  EXPECT_CUDA(cudaMalloc(&memory, size_t{1} << 50), cudaErrorMemoryAllocation);
  EXPECT_CUDA(cudaMalloc(static_cast<void **>(nullptr), 4), cudaErrorInvalidValue);
  EXPECT_CUDA(cudaMallocManaged(&memory, 0), cudaErrorInvalidValue);
  EXPECT_CUDA(cudaMallocManaged(&memory, 4, 0), cudaErrorInvalidValue);
  EXPECT_CUDA(cudaFree(nullptr), cudaSuccess);
  CHECK(cudaMalloc(&memory, 1024));
  EXPECT_CUDA(cudaFree(memory + 512), cudaErrorInvalidValue);
  EXPECT_CUDA(cudaFreeHost(memory), cudaErrorInvalidValue);
  EXPECT_CUDA(cudaFree(memory), cudaSuccess);
  EXPECT_CUDA(cudaFree(memory), cudaErrorInvalidValue);
  EXPECT_CUDA(cudaDeviceSynchronize(), cudaSuccess);
}

TEST_F(Memory, EachKindIsToldApart) {
  int *device = nullptr, *pinned = nullptr, *managed = nullptr, plain = 0;
  CHECK(cudaMalloc(&device, 64));
  CHECK(cudaMallocHost(&pinned, 64));
  CHECK(cudaMallocManaged(&managed, 64));
  EXPECT_EQ(attributes_of(device + 3).type, cudaMemoryTypeDevice);
  EXPECT_EQ(attributes_of(device + 3).devicePointer, device + 3);
  EXPECT_EQ(attributes_of(device).hostPointer, nullptr);
  EXPECT_EQ(attributes_of(device).device, 0);
  EXPECT_EQ(attributes_of(pinned).type, cudaMemoryTypeHost);
  EXPECT_EQ(attributes_of(pinned).hostPointer, pinned);
  EXPECT_EQ(attributes_of(managed).type, cudaMemoryTypeManaged);
  EXPECT_EQ(attributes_of(managed).hostPointer, managed);
  EXPECT_EQ(attributes_of(&plain).type, cudaMemoryTypeUnregistered);
  CHECK(cudaFree(device));
  CHECK(cudaFreeHost(pinned));
  CHECK(cudaFree(managed));
}

__global__ void count_threads(int *total) { atomicAdd(total, 1); }

TEST_F(Memory, ManagedMemoryIsSharedWithKernels) {
  int *total = nullptr;
  CHECK(cudaMallocManaged(&total, sizeof(int)));
  *total = 5;
#if CUDART_VERSION >= 13000
  const cudaMemLocation device{cudaMemLocationTypeDevice, 0};
  CHECK(cudaMemPrefetchAsync(total, sizeof(int), device, 0, nullptr));
#else
  const int device = 0;
  CHECK(cudaMemPrefetchAsync(total, sizeof(int), device, nullptr));
#endif
  CHECK(cudaMemAdvise(total, sizeof(int), cudaMemAdviseSetPreferredLocation, device));
  const DeviceArray<int> other({0});
  EXPECT_CUDA(cudaMemAdvise(other.data(), 4, cudaMemAdviseSetReadMostly, device),
              cudaErrorInvalidValue);
  count_threads<<<3, 100>>>(total);
  CHECK(cudaDeviceSynchronize());
  EXPECT_EQ(*total, 305);
  CHECK(cudaFree(total));
}

TEST_F(Memory, PinnedMemoryIsMappedWhateverItsFlags) {
  for (const unsigned flags : {cudaHostAllocDefault, cudaHostAllocMapped, cudaHostAllocPortable}) {
    int *pinned = nullptr, *mapped = nullptr;
    unsigned given = 0;
    CHECK(cudaHostAlloc(&pinned, sizeof(int), flags));
    CHECK(cudaHostGetDevicePointer(&mapped, pinned, 0));
    CHECK(cudaHostGetFlags(&given, pinned));
    EXPECT_EQ(given & flags, flags);
    EXPECT_EQ(mapped, pinned);
    *pinned = 1;
    count_threads<<<2, 8>>>(mapped);
    CHECK(cudaDeviceSynchronize());
    EXPECT_EQ(*pinned, 17);
    CHECK(cudaFreeHost(pinned));
  }
}

TEST_F(Memory, TheProgramsOwnCanBeRegisteredOnce) {
  Ints values(2048, 1);
  int *mapped = nullptr;
  EXPECT_CUDA(cudaHostGetDevicePointer(&mapped, values.data(), 0), cudaErrorInvalidValue);
  CHECK(cudaHostRegister(values.data(), 8192, cudaHostRegisterMapped));
  EXPECT_CUDA(cudaHostRegister(&values[1024], 64, 0), cudaErrorHostMemoryAlreadyRegistered);
  CHECK(cudaHostGetDevicePointer(&mapped, values.data(), 0));
  add<<<8, 256>>>(mapped, 2);
  CHECK(cudaDeviceSynchronize());
  EXPECT_EQ(values, Ints(2048, 3));
  CHECK(cudaHostUnregister(values.data()));
  EXPECT_CUDA(cudaHostUnregister(values.data()), cudaErrorHostMemoryNotRegistered);
}

TEST_F(Copies, GoEveryWayAndKeepToTheirAllocations) {
  const DeviceArray<int> first({1, 2, 3, 4}), second({0, 0, 0, 0});
  Ints host(5, 9), other(5);
  CHECK(cudaMemcpy(second.data() + 1, first.data(), 8, cudaMemcpyDeviceToDevice));
  CHECK(cudaMemcpy(second.data() + 3, host.data(), 4, cudaMemcpyDefault));
  CHECK(cudaMemcpy(host.data(), second.data(), 16, cudaMemcpyDefault));
  CHECK(cudaMemcpy(other.data(), host.data(), 20, cudaMemcpyHostToHost));
  EXPECT_EQ(other, (Ints{0, 1, 2, 9, 9}));
  EXPECT_CUDA(cudaMemcpy(host.data(), first.data(), 0, cudaMemcpyDeviceToHost), cudaSuccess);
  EXPECT_CUDA(cudaMemcpy(host.data(), first.data(), 20, cudaMemcpyDeviceToHost),
              cudaErrorInvalidValue);
  EXPECT_CUDA(cudaMemcpy(nullptr, host.data(), 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  // NOLINTNEXTLINE(*EnumCastOutOfRange)
  EXPECT_CUDA(cudaMemcpy(host.data(), first.data(), 4, cudaMemcpyKind(7)),
              cudaErrorInvalidMemcpyDirection);
}

TEST_F(Copies, ASetWritesTheLowByte) {
  const DeviceArray<int> values({0, 0, 0});
  CHECK(cudaMemset(values.data() + 1, 0x1ff, 4));
  CHECK(cudaMemsetAsync(values.data() + 2, 1, 2));
  EXPECT_EQ(values.read(), (Ints{0, -1, 0x101}));
  EXPECT_CUDA(cudaMemset(values.data(), 0, 13), cudaErrorInvalidValue);
}

TEST_F(Copies, RowsKeepTheirPitch) {
  int *rows = nullptr;
  size_t pitch = 0;
  CHECK(cudaMallocPitch(&rows, &pitch, 12, 3));
  ASSERT_GE(pitch, 12U);
  Ints host(9), back(12, -1);
  std::iota(host.begin(), host.end(), 1);
  CHECK(cudaMemcpy2D(rows, pitch, host.data(), 12, 12, 3, cudaMemcpyHostToDevice));
  CHECK(cudaMemset2D(rows + 1, pitch, 0, 4, 2));
  CHECK(cudaMemcpy2D(back.data(), 16, rows, pitch, 12, 3, cudaMemcpyDeviceToHost));
  EXPECT_EQ(back, (Ints{1, 0, 3, -1, 4, 0, 6, -1, 7, 8, 9, -1}));
  EXPECT_CUDA(cudaMemcpy2D(back.data(), 8, rows, pitch, 12, 3, cudaMemcpyDeviceToHost),
              cudaErrorInvalidPitchValue);
  CHECK(cudaFree(rows));
}

TEST_F(Copies, ABoxIsCutFromAVolume) {
  cudaPitchedPtr volume{};
  const cudaExtent whole = make_cudaExtent(4, 3, 2);
  CHECK(cudaMalloc3D(&volume, whole));
  std::vector<unsigned char> host(24), box(8);
  std::iota(host.begin(), host.end(), 0);
  cudaMemcpy3DParms copy{};
  copy.srcPtr = make_cudaPitchedPtr(host.data(), 4, 4, 3);
  copy.dstPtr = volume;
  copy.extent = whole;
  copy.kind = cudaMemcpyHostToDevice;
  CHECK(cudaMemcpy3D(&copy));
  CHECK(cudaMemset3D(volume, 99, make_cudaExtent(2, 2, 2)));
  copy.srcPtr = volume;
  copy.srcPos = make_cudaPos(1, 1, 0);
  copy.dstPtr = make_cudaPitchedPtr(box.data(), 2, 2, 2);
  copy.extent = make_cudaExtent(2, 2, 2);
  copy.kind = cudaMemcpyDeviceToHost;
  CHECK(cudaMemcpy3D(&copy));
  EXPECT_EQ(box, (std::vector<unsigned char>{99, 6, 9, 10, 99, 18, 21, 22}));
  CHECK(cudaFree(volume.ptr));
}

TEST_F(Copies, PageableMemoryMayChangeOnceTheCallReturns) {
  const Stream stream;
  const DeviceArray<int> value({0});
  int source = 7;
  CHECK(cudaMemcpyAsync(value.data(), &source, 4, cudaMemcpyHostToDevice, stream));
  *static_cast<volatile int *>(&source) = 8;
  CHECK(cudaStreamSynchronize(stream));
  EXPECT_EQ(value.read(), Ints{7});
}

__global__ void scale_table() { device_table[threadIdx.x] *= constant_factor; }

TEST_F(Symbols, AreCopiedWithinTheirSize) {
  const int factor = 3, start[4] = {1, 2, 3, 4};
  Ints last(2);
  size_t size = 0;
  void *address = nullptr;
  CHECK(cudaMemcpyToSymbol(constant_factor, &factor, 4));
  scale_table<<<1, 4>>>();
  CHECK(cudaMemcpyFromSymbol(last.data(), device_table, 8, 8));
  EXPECT_EQ(last, (Ints{9, 12}));
  CHECK(cudaGetSymbolSize(&size, device_table));
  CHECK(cudaGetSymbolAddress(&address, device_table));
  EXPECT_EQ(size, 16U);
  CHECK(cudaMemcpy(address, start, size, cudaMemcpyHostToDevice));
  EXPECT_CUDA(cudaMemcpyFromSymbol(last.data(), device_table, 8, 12), cudaErrorInvalidValue);
  EXPECT_CUDA(cudaMemcpyToSymbol(constant_factor, &factor, 4, 0, cudaMemcpyDeviceToHost),
              cudaErrorInvalidMemcpyDirection);
  EXPECT_CUDA(cudaGetSymbolSize(&size, factor), cudaErrorInvalidSymbol);
}

TEST_F(Pools, AllocateInAStreamsOrderAndKeepAccounts) {
  const Stream stream;
  cudaMemPool_t pool = nullptr;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, 0};
  CHECK(cudaMemPoolCreate(&pool, &properties));
  const auto attribute = [&](cudaMemPoolAttr which) {
    uint64_t value = 1;
    EXPECT_CUDA(cudaMemPoolGetAttribute(pool, which, &value), cudaSuccess);
    return value;
  };
  uint64_t threshold = 1 << 20;
  CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
  EXPECT_EQ(attribute(cudaMemPoolAttrReleaseThreshold), threshold);
  int *memory = nullptr, result = 0;
  CHECK(cudaMallocAsync(&memory, 4096, pool, stream));
  CHECK(cudaMemsetAsync(memory, 0, 4096, stream));
  append<<<1, 1, 0, stream>>>(memory, 6);
  CHECK(cudaMemcpyAsync(&result, memory, 4, cudaMemcpyDeviceToHost, stream));
  EXPECT_EQ(attribute(cudaMemPoolAttrUsedMemCurrent), 4096U);
  append<<<1, 1, 0, stream>>>(memory, 7);
  CHECK(cudaFreeAsync(memory, stream));
  CHECK(cudaStreamSynchronize(stream));
  EXPECT_EQ(result, 6);
  EXPECT_EQ(attribute(cudaMemPoolAttrUsedMemCurrent), 0U);
  EXPECT_EQ(attribute(cudaMemPoolAttrUsedMemHigh), 4096U);
  CHECK(cudaMemPoolDestroy(pool));
  CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
  EXPECT_CUDA(cudaMemPoolDestroy(pool), cudaErrorInvalidValue);
}

} // namespace

// Clang has no __managed__ for CUDA.
#ifdef __NVCC__
__managed__ int managed_count = 40;

__global__ void count_in_variable() { atomicAdd(&managed_count, 1); }

TEST_F(Symbols, AManagedVariableIsOneObject) {
  EXPECT_EQ(managed_count, 40);
  count_in_variable<<<1, 2>>>();
  CHECK(cudaDeviceSynchronize());
  EXPECT_EQ(managed_count, 42);
  const int again = 40;
  CHECK(cudaMemcpyToSymbol(managed_count, &again, 4));
  CHECK(cudaDeviceSynchronize());
  EXPECT_EQ(managed_count, 40);
}
#endif
