// The rest of the CUDA driver API that the simulator serves: what host programs and our CUDA
// runtime call, and no loader does. Where a toolkit is installed, a test holds it against cuda.h.
#pragma once

#include "gridtest/protocol/cuda.h"

#include <cstdint>
#include <utility>

// X(exported name, parameters...); all return a Result.
#define GRIDTEST_CUDA_PROGRAM_FUNCTIONS(X)                                                         \
  X(cuGetProcAddress_v2, const char *name, void **function, int version, uint64_t flags,           \
    int *status)                                                                                   \
  X(cuDeviceGetUuid_v2, Uuid *uuid, Device device)                                                 \
  X(cuDeviceGetByPCIBusId, Device *device, const char *id)                                         \
  X(cuDeviceTotalMem_v2, size_t *bytes, Device device)                                             \
  X(cuDeviceComputeCapability, int *major, int *minor, Device device)                              \
  X(cuDeviceCanAccessPeer, int *can, Device device, Device peer)                                   \
  X(cuDevicePrimaryCtxReset_v2, Device device)                                                     \
  X(cuDevicePrimaryCtxSetFlags_v2, Device device, unsigned flags)                                  \
  X(cuDevicePrimaryCtxGetState, Device device, unsigned *flags, int *is_active)                    \
  X(cuCtxCreate_v4, Context *context, void *parameters, unsigned flags, Device device)             \
  X(cuCtxDestroy_v2, Context context)                                                              \
  X(cuCtxGetCurrent, Context *context)                                                             \
  X(cuCtxPushCurrent_v2, Context context)                                                          \
  X(cuCtxPopCurrent_v2, Context *context)                                                          \
  X(cuCtxGetDevice, Device *device)                                                                \
  X(cuCtxGetDevice_v2, Device *device, Context context)                                            \
  X(cuCtxSynchronize_v2, Context context)                                                          \
  X(cuCtxGetFlags, unsigned *flags)                                                                \
  X(cuCtxGetApiVersion, Context context, unsigned *version)                                        \
  X(cuCtxGetStreamPriorityRange, int *least, int *greatest)                                        \
  X(cuCtxGetCacheConfig, int *preference)                                                          \
  X(cuCtxSetCacheConfig, int preference)                                                           \
  X(cuCtxEnablePeerAccess, Context peer, unsigned flags)                                           \
  X(cuCtxDisablePeerAccess, Context peer)                                                          \
  X(cuProfilerStart, void)                                                                         \
  X(cuProfilerStop, void)                                                                          \
  X(cuModuleLoad, Module *module, const char *path)                                                \
  X(cuModuleLoadData, Module *module, const void *image)                                           \
  X(cuModuleGetLoadingMode, int *mode)                                                             \
  X(cuLinkAddFile_v2, LinkState state, JitInput type, const char *path, unsigned option_count,     \
    JitOption *options, void **values)                                                             \
  X(cuLibraryLoadData, Library *library, const void *image, JitOption *options, void **values,     \
    unsigned option_count, int *library_options, void **library_values,                            \
    unsigned library_option_count)                                                                 \
  X(cuLibraryUnload, Library library)                                                              \
  X(cuLibraryGetKernel, Function *kernel, Library library, const char *name)                       \
  X(cuLibraryGetModule, Module *module, Library library)                                           \
  X(cuLibraryGetGlobal, DevicePointer *address, size_t *size, Library library, const char *name)   \
  X(cuKernelGetFunction, Function *function, Function kernel)                                      \
  X(cuKernelGetAttribute, int *value, FunctionAttribute attribute, Function kernel, Device device) \
  X(cuKernelSetAttribute, FunctionAttribute attribute, int value, Function kernel, Device device)  \
  X(cuFuncGetName, const char **name, Function function)                                           \
  X(cuFuncSetCacheConfig, Function function, int preference)                                       \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, int *blocks, Function function, int threads,      \
    size_t shared_bytes)                                                                           \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, int *blocks, Function function,          \
    int threads, size_t shared_bytes, unsigned flags)                                              \
  X(cuOccupancyMaxPotentialBlockSize, int *blocks, int *threads, Function function,                \
    SharedForBlock shared_for, size_t shared_bytes, int most_threads)                              \
  X(cuOccupancyAvailableDynamicSMemPerBlock, size_t *shared_bytes, Function function, int blocks,  \
    int threads)                                                                                   \
  X(cuLaunchKernelEx, const LaunchConfig *config, Function function, void **parameters,            \
    void **extra)                                                                                  \
  X(cuLaunchCooperativeKernel, Function function, unsigned blocks_x, unsigned blocks_y,            \
    unsigned blocks_z, unsigned threads_x, unsigned threads_y, unsigned threads_z,                 \
    unsigned shared_bytes, Stream stream, void **parameters)                                       \
  X(cuLaunchHostFunc, Stream stream, HostFunction function, void *data)                            \
  X(cuMemGetInfo_v2, size_t *free, size_t *total)                                                  \
  X(cuMemAllocPitch_v2, DevicePointer *address, size_t *pitch, size_t width, size_t height,        \
    unsigned element_bytes)                                                                        \
  X(cuMemAllocManaged, DevicePointer *address, size_t size, unsigned flags)                        \
  X(cuMemAllocHost_v2, void **memory, size_t size)                                                 \
  X(cuMemHostGetFlags, unsigned *flags, void *memory)                                              \
  X(cuMemHostRegister_v2, void *memory, size_t size, unsigned flags)                               \
  X(cuMemHostUnregister, void *memory)                                                             \
  X(cuMemGetAddressRange_v2, DevicePointer *base, size_t *size, DevicePointer address)             \
  X(cuPointerGetAttribute, void *value, PointerAttribute attribute, DevicePointer address)         \
  X(cuPointerGetAttributes, unsigned count, PointerAttribute *attributes, void **values,           \
    DevicePointer address)                                                                         \
  X(cuMemPrefetchAsync_v2, DevicePointer address, size_t size, Location location, unsigned flags,  \
    Stream stream)                                                                                 \
  X(cuMemAdvise_v2, DevicePointer address, size_t size, int advice, Location location)             \
  X(cuStreamAttachMemAsync, Stream stream, DevicePointer address, size_t size, unsigned flags)     \
  X(cuMemAllocAsync, DevicePointer *address, size_t size, Stream stream)                           \
  X(cuMemAllocFromPoolAsync, DevicePointer *address, size_t size, Pool pool, Stream stream)        \
  X(cuMemFreeAsync, DevicePointer address, Stream stream)                                          \
  X(cuDeviceGetDefaultMemPool, Pool *pool, Device device)                                          \
  X(cuDeviceGetMemPool, Pool *pool, Device device)                                                 \
  X(cuDeviceSetMemPool, Device device, Pool pool)                                                  \
  X(cuMemPoolCreate, Pool *pool, const PoolProperties *properties)                                 \
  X(cuMemPoolDestroy, Pool pool)                                                                   \
  X(cuMemPoolGetAttribute, Pool pool, PoolAttribute attribute, void *value)                        \
  X(cuMemPoolSetAttribute, Pool pool, PoolAttribute attribute, void *value)                        \
  X(cuMemPoolTrimTo, Pool pool, size_t kept)                                                       \
  X(cuMemcpy, DevicePointer to, DevicePointer from, size_t size)                                   \
  X(cuMemcpyAsync, DevicePointer to, DevicePointer from, size_t size, Stream stream)               \
  X(cuMemcpyHtoDAsync_v2, DevicePointer to, const void *from, size_t size, Stream stream)          \
  X(cuMemcpyDtoHAsync_v2, void *to, DevicePointer from, size_t size, Stream stream)                \
  X(cuMemcpyDtoD_v2, DevicePointer to, DevicePointer from, size_t size)                            \
  X(cuMemcpyDtoDAsync_v2, DevicePointer to, DevicePointer from, size_t size, Stream stream)        \
  X(cuMemcpy2D_v2, const Copy2D *copy)                                                             \
  X(cuMemcpy2DAsync_v2, const Copy2D *copy, Stream stream)                                         \
  X(cuMemcpy3D_v2, const Copy3D *copy)                                                             \
  X(cuMemcpy3DAsync_v2, const Copy3D *copy, Stream stream)                                         \
  X(cuMemsetD16_v2, DevicePointer to, unsigned short value, size_t count)                          \
  X(cuMemsetD32_v2, DevicePointer to, unsigned value, size_t count)                                \
  X(cuMemsetD8Async, DevicePointer to, unsigned char value, size_t count, Stream stream)           \
  X(cuMemsetD16Async, DevicePointer to, unsigned short value, size_t count, Stream stream)         \
  X(cuMemsetD32Async, DevicePointer to, unsigned value, size_t count, Stream stream)               \
  X(cuMemsetD2D8_v2, DevicePointer to, size_t pitch, unsigned char value, size_t width,            \
    size_t height)                                                                                 \
  X(cuMemsetD2D8Async, DevicePointer to, size_t pitch, unsigned char value, size_t width,          \
    size_t height, Stream stream)                                                                  \
  X(cuStreamCreateWithPriority, Stream *stream, unsigned flags, int priority)                      \
  X(cuStreamGetFlags, Stream stream, unsigned *flags)                                              \
  X(cuStreamGetPriority, Stream stream, int *priority)                                             \
  X(cuStreamGetId, Stream stream, unsigned long long *id)                                          \
  X(cuStreamGetCtx, Stream stream, Context *context)                                               \
  X(cuStreamGetDevice, Stream stream, Device *device)                                              \
  X(cuStreamWaitEvent, Stream stream, Event event, unsigned flags)                                 \
  X(cuStreamAddCallback, Stream stream, StreamCallback callback, void *data, unsigned flags)       \
  X(cuEventCreate, Event *event, unsigned flags)                                                   \
  X(cuEventDestroy_v2, Event event)                                                                \
  X(cuEventRecord, Event event, Stream stream)                                                     \
  X(cuEventRecordWithFlags, Event event, Stream stream, unsigned flags)                            \
  X(cuEventQuery, Event event)                                                                     \
  X(cuEventSynchronize, Event event)                                                               \
  X(cuEventElapsedTime_v2, float *milliseconds, Event start, Event end)                            \
  X(cuStreamBeginCapture_v2, Stream stream, CaptureMode mode)                                      \
  X(cuStreamEndCapture, Stream stream, Graph *graph)                                               \
  X(cuStreamIsCapturing, Stream stream, CaptureStatus *status)                                     \
  X(cuStreamGetCaptureInfo_v3, Stream stream, CaptureStatus *status, uint64_t *id, Graph *graph,   \
    const void ***dependencies, const void **edges, size_t *count)                                 \
  X(cuThreadExchangeStreamCaptureMode, CaptureMode *mode)                                          \
  X(cuGraphGetNodes, Graph graph, void **nodes, size_t *count)                                     \
  X(cuGraphDestroy, Graph graph)                                                                   \
  X(cuGraphInstantiateWithFlags, Executable *executable, Graph graph, unsigned long long flags)    \
  X(cuGraphExecUpdate_v2, Executable executable, Graph graph, UpdateResult *result)                \
  X(cuGraphUpload, Executable executable, Stream stream)                                           \
  X(cuGraphLaunch, Executable executable, Stream stream)                                           \
  X(cuGraphExecDestroy, Executable executable)

namespace gridtest::protocol::cuda {

/// Returns a result that is not `Success`.
#define GRIDTEST_CUDA_TRY(...)                                                                     \
  if (const Result tried = (__VA_ARGS__); tried != Result::Success)                                \
  return tried

/// Stores a result, unless the caller gave no place for it.
template <typename T, typename Value> Result give(T *place, Value value) {
  if (place == nullptr)
    return Result::InvalidValue;
  *place = static_cast<T>(std::move(value));
  return Result::Success;
}

using Library = struct OpaqueLibrary *;
using Event = struct OpaqueEvent *;
using Pool = struct OpaquePool *;
using Graph = struct OpaqueGraph *;
using Executable = struct OpaqueExecutable *;
using HostFunction = void (*)(void *data);
using StreamCallback = void (*)(Stream stream, Result status, void *data);
using SharedForBlock = size_t (*)(int threads);

inline constexpr int k_driver_version = 13000;

/// The highest of the handles that stand for a default stream. The legacy stream has 1.
inline constexpr uintptr_t k_per_thread_stream = 2;

enum class MemoryType : int { None, Host, Device, Array, Unified };
enum class CaptureMode : int { Global, ThreadLocal, Relaxed };
enum class CaptureStatus : int { None, Active, Invalidated };

enum class PointerAttribute : int {
  Context = 1,
  MemoryType,
  DevicePointer,
  HostPointer,
  BufferId = 7,
  IsManaged,
  Device,
  RangeStart = 11,
  RangeSize,
  IsMapped,
  Pool = 17,
};

enum class PoolAttribute : int {
  FollowEvents = 1,
  Opportunistic,
  InternalDependencies,
  ReleaseThreshold,
  Reserved,
  MostReserved,
  Used,
  MostUsed,
};

struct Uuid {
  char bytes[16];
};

struct Location {
  enum class Type : int { Invalid, Device, Host } type;
  int id;
};

/// The start of `CUmemPoolProps`.
struct PoolProperties {
  int allocation_type;
  int handle_types;
  Location location;
  void *security;
  size_t max_size;
};

struct LaunchAttribute {
  int id;
  alignas(8) unsigned value[16];
};

struct LaunchConfig {
  unsigned blocks[3];
  unsigned threads[3];
  unsigned shared_bytes;
  Stream stream;
  LaunchAttribute *attributes;
  unsigned attribute_count;
};

struct Copy2D {
  struct Side {
    size_t x, y;
    MemoryType type;
    const void *host;
    DevicePointer device;
    void *array;
    size_t pitch;
  } from, to;
  size_t width, height;
};

struct Copy3D {
  struct Side {
    size_t x, y, z, level;
    MemoryType type;
    const void *host;
    DevicePointer device;
    void *array, *reserved;
    size_t pitch, height;
  } from, to;
  size_t width, height, depth;
};

struct UpdateResult {
  int result;
  void *nodes[2];
};

// Declaring the entry points from the lists makes a wrong signature a compile error.
#define GRIDTEST_CUDA_DECLARE(name, ...)                                                           \
  extern "C" [[gnu::visibility("default")]] Result name(__VA_ARGS__);
#ifndef GRIDTEST_CUDA_TYPES_ONLY
GRIDTEST_CUDA_FUNCTIONS(GRIDTEST_CUDA_DECLARE)
GRIDTEST_CUDA_PROGRAM_FUNCTIONS(GRIDTEST_CUDA_DECLARE)
#endif
#undef GRIDTEST_CUDA_DECLARE

// Three entry points of our own, for our CUDA runtime.

/// Makes an `Unsupported` finding: "The simulator does not support WHAT."
extern "C" [[gnu::visibility("default")]] Result gridtest_cuda_unsupported(const char *what);

/// Sets whether a null stream means this thread's own, and returns what it was before.
extern "C" [[gnu::visibility("default")]] bool gridtest_cuda_use_thread_stream(bool is_own);

/// A library of several relocatable fat binaries, as `nvcc -rdc` leaves them. A null ends the list.
extern "C" [[gnu::visibility("default")]] Result
gridtest_cuda_link_library(Library *library, const void *const *images);

} // namespace gridtest::protocol::cuda
