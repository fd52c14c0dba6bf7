// The layouts of the CUDA runtime's structures. They are our own declarations, so that no toolkit
// is needed; where one is installed, a test holds them against its headers.
#pragma once

#include "simulator/cuda/api.h"

// The members of `cudaDeviceProp` that are attributes: X(type, name, count, the first's attribute).
// OLD is for those that only CUDA 12 has. A run of zeros is one row, under its first name.
#define GRIDTEST_CUDART_PROPERTIES(X, OLD)                                                         \
  X(size_t, sharedMemPerBlock, 1, MAX_SHARED_MEMORY_PER_BLOCK)                                     \
  X(int, regsPerBlock, 1, MAX_REGISTERS_PER_BLOCK)                                                 \
  X(int, warpSize, 1, WARP_SIZE)                                                                   \
  X(size_t, memPitch, 1, MAX_PITCH)                                                                \
  X(int, maxThreadsPerBlock, 1, MAX_THREADS_PER_BLOCK)                                             \
  X(int, maxThreadsDim, 3, MAX_BLOCK_DIM_X)                                                        \
  X(int, maxGridSize, 3, MAX_GRID_DIM_X)                                                           \
  OLD(int, clockRate, 1, CLOCK_RATE)                                                               \
  X(size_t, totalConstMem, 1, TOTAL_CONSTANT_MEMORY)                                               \
  X(int, major, 1, COMPUTE_CAPABILITY_MAJOR)                                                       \
  X(int, minor, 1, COMPUTE_CAPABILITY_MINOR)                                                       \
  X(size_t, textureAlignment, 1, TEXTURE_ALIGNMENT)                                                \
  X(size_t, texturePitchAlignment, 1, TEXTURE_PITCH_ALIGNMENT)                                     \
  OLD(int, deviceOverlap, 1, GPU_OVERLAP)                                                          \
  X(int, multiProcessorCount, 1, MULTIPROCESSOR_COUNT)                                             \
  OLD(int, kernelExecTimeoutEnabled, 1, KERNEL_EXEC_TIMEOUT)                                       \
  X(int, integrated, 1, NONE)                                                                      \
  X(int, canMapHostMemory, 1, CAN_MAP_HOST_MEMORY)                                                 \
  OLD(int, computeMode, 1, NONE)                                                                   \
  X(int, maxTexture1D, 2, NONE)                                                                    \
  OLD(int, maxTexture1DLinear, 1, NONE)                                                            \
  X(int, maxTexture2D, 37, NONE)                                                                   \
  X(size_t, surfaceAlignment, 1, SURFACE_ALIGNMENT)                                                \
  X(int, concurrentKernels, 1, CONCURRENT_KERNELS)                                                 \
  X(int, ECCEnabled, 1, NONE)                                                                      \
  X(int, pciBusID, 1, PCI_BUS_ID)                                                                  \
  X(int, pciDeviceID, 1, NONE)                                                                     \
  X(int, pciDomainID, 1, PCI_DOMAIN_ID)                                                            \
  X(int, tccDriver, 1, NONE)                                                                       \
  X(int, asyncEngineCount, 1, ASYNC_ENGINE_COUNT)                                                  \
  X(int, unifiedAddressing, 1, UNIFIED_ADDRESSING)                                                 \
  OLD(int, memoryClockRate, 1, MEMORY_CLOCK_RATE)                                                  \
  X(int, memoryBusWidth, 1, GLOBAL_MEMORY_BUS_WIDTH)                                               \
  X(int, l2CacheSize, 1, L2_CACHE_SIZE)                                                            \
  X(int, persistingL2CacheMaxSize, 1, NONE)                                                        \
  X(int, maxThreadsPerMultiProcessor, 1, MAX_THREADS_PER_MULTIPROCESSOR)                           \
  X(int, streamPrioritiesSupported, 1, STREAM_PRIORITIES_SUPPORTED)                                \
  X(int, globalL1CacheSupported, 1, GLOBAL_L1_CACHE_SUPPORTED)                                     \
  X(int, localL1CacheSupported, 1, LOCAL_L1_CACHE_SUPPORTED)                                       \
  X(size_t, sharedMemPerMultiprocessor, 1, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)                   \
  X(int, regsPerMultiprocessor, 1, MAX_REGISTERS_PER_MULTIPROCESSOR)                               \
  X(int, managedMemory, 1, MANAGED_MEMORY)                                                         \
  X(int, isMultiGpuBoard, 3, NONE)                                                                 \
  OLD(int, singleToDoublePrecisionPerfRatio, 1, SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO)             \
  X(int, pageableMemoryAccess, 1, NONE)                                                            \
  X(int, concurrentManagedAccess, 1, CONCURRENT_MANAGED_ACCESS)                                    \
  X(int, computePreemptionSupported, 1, COMPUTE_PREEMPTION_SUPPORTED)                              \
  X(int, canUseHostPointerForRegisteredMem, 1, CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM)            \
  X(int, cooperativeLaunch, 1, COOPERATIVE_LAUNCH)                                                 \
  OLD(int, cooperativeMultiDeviceLaunch, 1, NONE)                                                  \
  X(size_t, sharedMemPerBlockOptin, 1, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)                          \
  X(int, pageableMemoryAccessUsesHostPageTables, 2, NONE)                                          \
  X(int, maxBlocksPerMultiProcessor, 1, MAX_BLOCKS_PER_MULTIPROCESSOR)                             \
  X(int, accessPolicyMaxWindowSize, 1, NONE)                                                       \
  X(size_t, reservedSharedMemPerBlock, 1, RESERVED_SHARED_MEMORY_PER_BLOCK)                        \
  X(int, hostRegisterSupported, 1, HOST_REGISTER_SUPPORTED)                                        \
  X(int, sparseCudaArraySupported, 1, NONE)                                                        \
  X(int, hostRegisterReadOnlySupported, 1, READ_ONLY_HOST_REGISTER_SUPPORTED)                      \
  X(int, timelineSemaphoreInteropSupported, 1, NONE)                                               \
  X(int, memoryPoolsSupported, 1, MEMORY_POOLS_SUPPORTED)                                          \
  X(int, gpuDirectRDMASupported, 71, NONE)
#define GRIDTEST_CUDART_NO_ROW(...)

namespace gridtest::cudart {

using namespace protocol::cuda;

struct DeviceIdentity {
  char name[256];
  Uuid uuid;
  char luid[12];
  size_t memory_bytes;
};

#define GRIDTEST_CUDART_MEMBER(type, name, count, attribute) type name[count];
struct DeviceProperties12 {
  DeviceIdentity identity;
  GRIDTEST_CUDART_PROPERTIES(GRIDTEST_CUDART_MEMBER, GRIDTEST_CUDART_MEMBER)
};
struct DeviceProperties13 {
  DeviceIdentity identity;
  GRIDTEST_CUDART_PROPERTIES(GRIDTEST_CUDART_MEMBER, GRIDTEST_CUDART_NO_ROW)
};
#undef GRIDTEST_CUDART_MEMBER

struct Dim3 {
  unsigned x, y, z;
};

struct FunctionAttributes {
  size_t bytes[3]; ///< The driver's attributes 1 to 3.
  int max_threads;
  int others[12]; ///< Its attributes 4 to 15.
};

/// CUDA 13 has reserved words after these.
struct PointerAttributes {
  int type;
  int device;
  void *device_pointer;
  void *host_pointer;
};

enum class Direction : int { HostToHost, HostToDevice, DeviceToHost, DeviceToDevice, Inferred };

struct Extent {
  size_t width, height, depth;
};

struct Pitched {
  void *pointer;
  size_t pitch = 0, width = 0, height = 0;
};

struct Copy {
  struct Side {
    void *array;
    size_t x, y, z;
    Pitched memory;
  } from, to;
  Extent extent;
  Direction direction;
};

struct Configuration {
  Dim3 blocks, threads;
  size_t shared_bytes;
  Stream stream;
  LaunchAttribute *attributes = nullptr;
  unsigned attribute_count = 0;
};

} // namespace gridtest::cudart
