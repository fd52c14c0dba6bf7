// Allocating, freeing and asking about memory, where the runtime differs from the driver.
#include "simulator/cudart/runtime.h"

namespace gridtest::cudart {
namespace {

constexpr int k_managed_memory = 3;
constexpr int k_no_device = -2;

/// Nothing is a valid amount to ask for, and null a valid thing to free.
Result allocate(DevicePointer *address, size_t size) {
  return size == 0 ? give(address, 0) : cuMemAlloc_v2(address, size);
}

Result allocate_pinned_with(void **memory, size_t size, unsigned flags) {
  return size == 0 ? give(memory, nullptr) : cuMemHostAlloc(memory, size, flags);
}

Result allocate_pinned(void **memory, size_t size) { return allocate_pinned_with(memory, size, 0); }

Result allocate_pitched(DevicePointer *address, size_t *pitch, size_t width, size_t height) {
  if (width != 0 && height != 0)
    return cuMemAllocPitch_v2(address, pitch, width, height, 4);
  GRIDTEST_CUDA_TRY(give(pitch, 0));
  return give(address, 0);
}

Result allocate_3d(Pitched *memory, Extent extent) {
  DevicePointer address = 0;
  size_t pitch = 0, rows = 0;
  if (memory == nullptr)
    return Result::InvalidValue;
  if (__builtin_mul_overflow(extent.height, extent.depth, &rows))
    return Result::OutOfMemory;
  GRIDTEST_CUDA_TRY(allocate_pitched(&address, &pitch, extent.width, rows));
  return give(memory,
              Pitched{reinterpret_cast<void *>(address), pitch, extent.width, extent.height});
}

/// Programs free null to learn whether the context is sound.
Result release(DevicePointer address) {
  return address == 0 ? cuMemGetInfo_v2(nullptr, nullptr) : cuMemFree_v2(address);
}

Result release_pinned(void *memory) {
  return memory == nullptr ? release(0) : cuMemFreeHost(memory);
}

Result describe_pointer(PointerAttributes *result, DevicePointer address) {
  using enum PointerAttribute;
  GRIDTEST_CUDA_TRY(give(result, PointerAttributes{}));
  unsigned is_managed = 0;
  PointerAttribute attributes[] = {MemoryType, Device, DevicePointer, HostPointer, IsManaged};
  void *values[] = {&result->type, &result->device, static_cast<void *>(&result->device_pointer),
                    static_cast<void *>(&result->host_pointer), &is_managed};
  GRIDTEST_CUDA_TRY(cuPointerGetAttributes(std::size(values), attributes, values, address));
  if (is_managed != 0)
    result->type = k_managed_memory;
  if (result->type == 0)
    *result = {0, k_no_device, nullptr, reinterpret_cast<void *>(address)};
  return Result::Success;
}

Result symbol_address(DevicePointer *address, const void *symbol) {
  size_t size = 0;
  return address == nullptr ? Result::InvalidValue : find_variable(symbol, *address, size);
}

Result symbol_size(size_t *size, const void *symbol) {
  DevicePointer address = 0;
  return size == nullptr ? Result::InvalidValue : find_variable(symbol, address, *size);
}

} // namespace

GRIDTEST_CUDART(cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool)
GRIDTEST_CUDART(cudaDeviceGetMemPool, cuDeviceGetMemPool)
GRIDTEST_CUDART(cudaDeviceSetMemPool, cuDeviceSetMemPool)
GRIDTEST_CUDART(cudaFree, release)
GRIDTEST_CUDART_TWINS(cudaFreeAsync, ptsz, cuMemFreeAsync)
GRIDTEST_CUDART(cudaFreeHost, release_pinned)
GRIDTEST_CUDART(cudaGetSymbolAddress, symbol_address)
GRIDTEST_CUDART(cudaGetSymbolSize, symbol_size)
GRIDTEST_CUDART(cudaHostAlloc, allocate_pinned_with)
GRIDTEST_CUDART(cudaHostGetDevicePointer, cuMemHostGetDevicePointer_v2)
GRIDTEST_CUDART(cudaHostGetFlags, cuMemHostGetFlags)
GRIDTEST_CUDART(cudaHostRegister, cuMemHostRegister_v2)
GRIDTEST_CUDART(cudaHostUnregister, cuMemHostUnregister)
GRIDTEST_CUDART(cudaMalloc, allocate)
GRIDTEST_CUDART(cudaMalloc3D, allocate_3d)
GRIDTEST_CUDART_TWINS(cudaMallocAsync, ptsz, cuMemAllocAsync)
GRIDTEST_CUDART_TWINS(cudaMallocFromPoolAsync, ptsz, cuMemAllocFromPoolAsync)
GRIDTEST_CUDART(cudaMallocHost, allocate_pinned)
GRIDTEST_CUDART(cudaMallocManaged, cuMemAllocManaged)
GRIDTEST_CUDART(cudaMallocPitch, allocate_pitched)
GRIDTEST_CUDART(cudaMemGetInfo, cuMemGetInfo_v2)
GRIDTEST_CUDART(cudaMemPoolCreate, cuMemPoolCreate)
GRIDTEST_CUDART(cudaMemPoolDestroy, cuMemPoolDestroy)
GRIDTEST_CUDART(cudaMemPoolGetAttribute, cuMemPoolGetAttribute)
GRIDTEST_CUDART(cudaMemPoolSetAttribute, cuMemPoolSetAttribute)
GRIDTEST_CUDART(cudaMemPoolTrimTo, cuMemPoolTrimTo)
GRIDTEST_CUDART(cudaPointerGetAttributes, describe_pointer)
GRIDTEST_CUDART_TWINS(cudaStreamAttachMemAsync, ptsz, cuStreamAttachMemAsync)

} // namespace gridtest::cudart
