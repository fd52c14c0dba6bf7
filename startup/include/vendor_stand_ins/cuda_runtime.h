// Stands in for the vendor's header. The config file has already included the vocabulary.
#pragma once

#define GRIDTEST_API(name) cuda##name
#define GRIDTEST_DEVICE_PROPERTIES cudaDeviceProp
#include <gridtest/vocabulary/runtime_api.inc>

enum cudaDeviceAttr {
  cudaDevAttrClockRate,
  cudaDevAttrComputeCapabilityMajor,
  cudaDevAttrComputeCapabilityMinor,
  cudaDevAttrMaxSharedMemoryPerBlock,
  cudaDevAttrMaxSharedMemoryPerBlockOptin,
  cudaDevAttrMaxThreadsPerBlock,
  cudaDevAttrMaxThreadsPerMultiProcessor,
  cudaDevAttrMultiProcessorCount,
  cudaDevAttrWarpSize,
};

cudaError_t cudaDeviceGetAttribute(int *, cudaDeviceAttr, int);

#define CUDART_CB
