// The part of the CUDA driver API that the loader calls and the simulator serves.
//
// These are our own declarations, so that no toolkit is needed. Where one is installed, a test
// checks every value and signature against its cuda.h. Functions have their exported names: one
// without its `_v2` would bind to an older ABI.
#pragma once

#include <stddef.h>

// X(name here, name in cuda.h, value)
#define GRIDTEST_CUDA_RESULTS(X)                                                                   \
  X(Success, CUDA_SUCCESS, 0)                                                                      \
  X(InvalidValue, CUDA_ERROR_INVALID_VALUE, 1)                                                     \
  X(OutOfMemory, CUDA_ERROR_OUT_OF_MEMORY, 2)                                                      \
  X(NotInitialized, CUDA_ERROR_NOT_INITIALIZED, 3)                                                 \
  X(StubLibrary, CUDA_ERROR_STUB_LIBRARY, 34)                                                      \
  X(NoDevice, CUDA_ERROR_NO_DEVICE, 100)                                                           \
  X(InvalidDevice, CUDA_ERROR_INVALID_DEVICE, 101)                                                 \
  X(InvalidImage, CUDA_ERROR_INVALID_IMAGE, 200)                                                   \
  X(InvalidContext, CUDA_ERROR_INVALID_CONTEXT, 201)                                               \
  X(NoBinaryForGpu, CUDA_ERROR_NO_BINARY_FOR_GPU, 209)                                             \
  X(UnsupportedLimit, CUDA_ERROR_UNSUPPORTED_LIMIT, 215)                                           \
  X(PeerAccessUnsupported, CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, 217)                                \
  X(InvalidPtx, CUDA_ERROR_INVALID_PTX, 218)                                                       \
  X(JitCompilerNotFound, CUDA_ERROR_JIT_COMPILER_NOT_FOUND, 221)                                   \
  X(UnsupportedPtxVersion, CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222)                                \
  X(JitCompilationDisabled, CUDA_ERROR_JIT_COMPILATION_DISABLED, 223)                              \
  X(FileNotFound, CUDA_ERROR_FILE_NOT_FOUND, 301)                                                  \
  X(InvalidHandle, CUDA_ERROR_INVALID_HANDLE, 400)                                                 \
  X(IllegalState, CUDA_ERROR_ILLEGAL_STATE, 401)                                                   \
  X(NotFound, CUDA_ERROR_NOT_FOUND, 500)                                                           \
  X(NotReady, CUDA_ERROR_NOT_READY, 600)                                                           \
  X(IllegalAddress, CUDA_ERROR_ILLEGAL_ADDRESS, 700)                                               \
  X(LaunchOutOfResources, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, 701)                                 \
  X(LaunchTimeout, CUDA_ERROR_LAUNCH_TIMEOUT, 702)                                                 \
  X(PeerAccessNotEnabled, CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, 705)                                 \
  X(Assert, CUDA_ERROR_ASSERT, 710)                                                                \
  X(AlreadyRegistered, CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, 712)                             \
  X(NotRegistered, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, 713)                                     \
  X(HardwareStackError, CUDA_ERROR_HARDWARE_STACK_ERROR, 714)                                      \
  X(IllegalInstruction, CUDA_ERROR_ILLEGAL_INSTRUCTION, 715)                                       \
  X(MisalignedAddress, CUDA_ERROR_MISALIGNED_ADDRESS, 716)                                         \
  X(InvalidAddressSpace, CUDA_ERROR_INVALID_ADDRESS_SPACE, 717)                                    \
  X(InvalidPc, CUDA_ERROR_INVALID_PC, 718)                                                         \
  X(LaunchFailed, CUDA_ERROR_LAUNCH_FAILED, 719)                                                   \
  X(CooperativeLaunchTooLarge, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, 720)                       \
  X(NotPermitted, CUDA_ERROR_NOT_PERMITTED, 800)                                                   \
  X(NotSupported, CUDA_ERROR_NOT_SUPPORTED, 801)                                                   \
  X(CaptureUnsupported, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, 900)                                \
  X(CaptureInvalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, 901)                                \
  X(CaptureMerge, CUDA_ERROR_STREAM_CAPTURE_MERGE, 902)                                            \
  X(CaptureUnmatched, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, 903)                                    \
  X(CaptureUnjoined, CUDA_ERROR_STREAM_CAPTURE_UNJOINED, 904)                                      \
  X(CaptureIsolation, CUDA_ERROR_STREAM_CAPTURE_ISOLATION, 905)                                    \
  X(CaptureImplicit, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, 906)                                      \
  X(CapturedEvent, CUDA_ERROR_CAPTURED_EVENT, 907)                                                 \
  X(CaptureWrongThread, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, 908)                               \
  X(GraphUpdateFailure, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE, 910)                                 \
  X(Unknown, CUDA_ERROR_UNKNOWN, 999)

#define GRIDTEST_CUDA_DEVICE_ATTRIBUTES(X)                                                         \
  X(MaxThreadsPerBlock, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)                              \
  X(MaxBlockX, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2)                                             \
  X(MaxBlockY, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 3)                                             \
  X(MaxBlockZ, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 4)                                             \
  X(MaxGridX, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5)                                               \
  X(MaxGridY, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 6)                                               \
  X(MaxGridZ, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 7)                                               \
  X(MaxSharedPerBlock, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8)                         \
  X(WarpSize, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 10)                                                   \
  X(Multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                                 \
  X(KernelTimeout, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, 17)                                    \
  X(CanMapHostMemory, CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 19)                                 \
  X(MaxThreadsPerMultiprocessor, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39)           \
  X(UnifiedAddressing, CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 41)                                 \
  X(CapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                             \
  X(CapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                             \
  X(HostNativeAtomics, CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED, 86)                       \
  X(MaxSharedPerBlockOptIn, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)

#define GRIDTEST_CUDA_FUNCTION_ATTRIBUTES(X)                                                       \
  X(MaxThreadsPerBlock, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)                                \
  X(SharedBytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                                           \
  X(ConstantBytes, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES, 2)                                          \
  X(LocalBytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 3)                                             \
  X(Registers, CU_FUNC_ATTRIBUTE_NUM_REGS, 4)                                                      \
  X(PtxVersion, CU_FUNC_ATTRIBUTE_PTX_VERSION, 5)                                                  \
  X(BinaryVersion, CU_FUNC_ATTRIBUTE_BINARY_VERSION, 6)                                            \
  X(MaxDynamicSharedBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                     \
  X(Carveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 9)

#define GRIDTEST_CUDA_JIT_OPTIONS(X)                                                               \
  X(MaxRegisters, CU_JIT_MAX_REGISTERS, 0)                                                         \
  X(InfoLog, CU_JIT_INFO_LOG_BUFFER, 3)                                                            \
  X(InfoLogSize, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, 4)                                             \
  X(ErrorLog, CU_JIT_ERROR_LOG_BUFFER, 5)                                                          \
  X(ErrorLogSize, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)

#define GRIDTEST_CUDA_JIT_INPUTS(X)                                                                \
  X(Ptx, CU_JIT_INPUT_PTX, 1) X(FatBinary, CU_JIT_INPUT_FATBINARY, 2)

#define GRIDTEST_CUDA_LIMITS(X)                                                                    \
  X(StackSize, CU_LIMIT_STACK_SIZE, 0)                                                             \
  X(PrintfSize, CU_LIMIT_PRINTF_FIFO_SIZE, 1) X(HeapSize, CU_LIMIT_MALLOC_HEAP_SIZE, 2)

// X(exported name, parameters...); all return a Result.
#define GRIDTEST_CUDA_FUNCTIONS(X)                                                                 \
  X(cuInit, unsigned flags)                                                                        \
  X(cuDriverGetVersion, int *version)                                                              \
  X(cuGetErrorName, Result error, const char **name)                                               \
  X(cuGetErrorString, Result error, const char **text)                                             \
  X(cuDeviceGetCount, int *count)                                                                  \
  X(cuDeviceGet, Device *device, int ordinal)                                                      \
  X(cuDeviceGetName, char *name, int size, Device device)                                          \
  X(cuDeviceGetPCIBusId, char *id, int size, Device device)                                        \
  X(cuDeviceGetAttribute, int *value, DeviceAttribute attribute, Device device)                    \
  X(cuDevicePrimaryCtxRetain, Context *context, Device device)                                     \
  X(cuDevicePrimaryCtxRelease_v2, Device device)                                                   \
  X(cuCtxSetCurrent, Context context)                                                              \
  X(cuCtxSynchronize, void)                                                                        \
  X(cuCtxSetLimit, Limit limit, size_t value)                                                      \
  X(cuCtxGetLimit, size_t *value, Limit limit)                                                     \
  X(cuModuleLoadDataEx, Module *module, const void *image, unsigned option_count,                  \
    JitOption *options, void **values)                                                             \
  X(cuLinkCreate_v2, unsigned option_count, JitOption *options, void **values, LinkState *state)   \
  X(cuLinkAddData_v2, LinkState state, JitInput type, void *data, size_t size, const char *name,   \
    unsigned option_count, JitOption *options, void **values)                                      \
  X(cuLinkComplete, LinkState state, void **cubin, size_t *size)                                   \
  X(cuLinkDestroy, LinkState state)                                                                \
  X(cuModuleUnload, Module module)                                                                 \
  X(cuModuleGetFunction, Function *function, Module module, const char *name)                      \
  X(cuModuleGetGlobal_v2, DevicePointer *address, size_t *size, Module module, const char *name)   \
  X(cuFuncGetAttribute, int *value, FunctionAttribute attribute, Function function)                \
  X(cuFuncSetAttribute, Function function, FunctionAttribute attribute, int value)                 \
  X(cuMemAlloc_v2, DevicePointer *address, size_t size)                                            \
  X(cuMemFree_v2, DevicePointer address)                                                           \
  X(cuMemHostAlloc, void **memory, size_t size, unsigned flags)                                    \
  X(cuMemHostGetDevicePointer_v2, DevicePointer *address, void *memory, unsigned flags)            \
  X(cuMemFreeHost, void *memory)                                                                   \
  X(cuMemcpyHtoD_v2, DevicePointer to, const void *from, size_t size)                              \
  X(cuMemcpyDtoH_v2, void *to, DevicePointer from, size_t size)                                    \
  X(cuMemsetD8_v2, DevicePointer to, unsigned char value, size_t size)                             \
  X(cuStreamCreate, Stream *stream, unsigned flags)                                                \
  X(cuStreamQuery, Stream stream)                                                                  \
  X(cuStreamSynchronize, Stream stream)                                                            \
  X(cuStreamDestroy_v2, Stream stream)                                                             \
  X(cuLaunchKernel, Function function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,    \
    unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,             \
    Stream stream, void **parameters, void **extra)

namespace gridtest::protocol::cuda {

#define GRIDTEST_CUDA_ENUMERATOR(name, vendor_name, value) name = (value),
enum class Result : int { GRIDTEST_CUDA_RESULTS(GRIDTEST_CUDA_ENUMERATOR) };
enum class DeviceAttribute : int { GRIDTEST_CUDA_DEVICE_ATTRIBUTES(GRIDTEST_CUDA_ENUMERATOR) };
enum class FunctionAttribute : int { GRIDTEST_CUDA_FUNCTION_ATTRIBUTES(GRIDTEST_CUDA_ENUMERATOR) };
enum class JitOption : int { GRIDTEST_CUDA_JIT_OPTIONS(GRIDTEST_CUDA_ENUMERATOR) };
enum class JitInput : int { GRIDTEST_CUDA_JIT_INPUTS(GRIDTEST_CUDA_ENUMERATOR) };
enum class Limit : int { GRIDTEST_CUDA_LIMITS(GRIDTEST_CUDA_ENUMERATOR) };
#undef GRIDTEST_CUDA_ENUMERATOR

using Device = int;
using DevicePointer = unsigned long long;
using Context = struct OpaqueContext *;
using Module = struct OpaqueModule *;
using Function = struct OpaqueFunction *;
using LinkState = struct OpaqueLinkState *;
using Stream = struct OpaqueStream *;

inline constexpr unsigned k_host_alloc_portable = 1;
inline constexpr unsigned k_host_alloc_device_map = 2;
inline constexpr unsigned k_host_alloc_write_combined = 4;
inline constexpr unsigned k_stream_non_blocking = 1;

/// The entry points of an opened driver.
struct Api {
#define GRIDTEST_CUDA_POINTER(name, ...) Result (*name)(__VA_ARGS__) = nullptr; // NOLINT(*-macro-*)
  GRIDTEST_CUDA_FUNCTIONS(GRIDTEST_CUDA_POINTER)
#undef GRIDTEST_CUDA_POINTER
};

} // namespace gridtest::protocol::cuda
