// Stands in for the vendor's header. The config file has already included the vocabulary.
#pragma once

#define GRIDTEST_API(name) hip##name
#define GRIDTEST_DEVICE_PROPERTIES hipDeviceProp_t
#include <gridtest/vocabulary/runtime_api.inc>

enum hipDeviceAttribute_t {
  hipDeviceAttributeClockRate,
  hipDeviceAttributeMaxSharedMemoryPerBlock,
  hipDeviceAttributeMaxThreadsPerBlock,
  hipDeviceAttributeMaxThreadsPerMultiProcessor,
  hipDeviceAttributeMultiprocessorCount,
  hipDeviceAttributeWarpSize,
};

hipError_t hipDeviceGetAttribute(int *, hipDeviceAttribute_t, int), hipHostFree(void *);
template <class T> hipError_t hipHostMalloc(T **, size_t, unsigned = 0);

#define hipHostMallocDefault 0
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(name) name
// clang-format off
#define hipLaunchKernelGGL(kernel, blocks, threads, bytes, stream, ...) \
  (kernel)<<<(blocks), (threads), (bytes), (stream)>>>(__VA_ARGS__)
// clang-format on

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
