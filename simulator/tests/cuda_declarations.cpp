// Holds what the simulated driver and runtime declare against the toolkit's headers. It passes by
// compiling.
#define CUDA_ENABLE_DEPRECATED
#define GRIDTEST_CUDA_TYPES_ONLY
#include "simulator/cuda/attributes.h"
#include "simulator/cudart/types.h"

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <type_traits>

// Their header is not part of every toolkit.
extern "C" CUresult cuProfilerStart(), cuProfilerStop();

namespace gridtest::cudart {
namespace {

#define SAME_SIZE(Ours, Theirs) static_assert(sizeof(Ours) == sizeof(Theirs))
#define SAME_PLACE(Ours, ours, Theirs, theirs)                                                     \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs))
#define SAME_NUMBER(ours, theirs) static_assert(static_cast<int>(ours) == (theirs))

#if CUDA_VERSION >= 13000
template <typename... Ours, typename... Theirs>
constexpr bool is_passed_alike(Result (*)(Ours...), CUresult (*)(Theirs...)) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression)
  return (
      (sizeof(Ours) == sizeof(Theirs) && std::is_pointer_v<Ours> == std::is_pointer_v<Theirs>) &&
      ...);
}

#define SAME_SIGNATURE(name, ...)                                                                  \
  static_assert(is_passed_alike(static_cast<Result (*)(__VA_ARGS__)>(nullptr), ::name));
GRIDTEST_CUDA_PROGRAM_FUNCTIONS(SAME_SIGNATURE)

#define SAME_ATTRIBUTE(name, number, value) SAME_NUMBER(number, CU_DEVICE_ATTRIBUTE_##name);
GRIDTEST_CUDA_ATTRIBUTES(SAME_ATTRIBUTE)

using Properties = DeviceProperties13;
#define SAME_OLD_PROPERTY GRIDTEST_CUDART_NO_ROW
#else
using Properties = DeviceProperties12;
#define SAME_OLD_PROPERTY SAME_PROPERTY
#endif

#define SAME_PROPERTY(type, name, count, attribute)                                                \
  SAME_PLACE(Properties, name, cudaDeviceProp, name);
GRIDTEST_CUDART_PROPERTIES(SAME_PROPERTY, SAME_OLD_PROPERTY)
SAME_SIZE(Properties, cudaDeviceProp);
SAME_PLACE(DeviceIdentity, uuid, cudaDeviceProp, uuid);
SAME_PLACE(DeviceIdentity, memory_bytes, cudaDeviceProp, totalGlobalMem);

SAME_PLACE(FunctionAttributes, others[5], cudaFuncAttributes, preferredShmemCarveout);
SAME_PLACE(FunctionAttributes, others[11], cudaFuncAttributes, nonPortableClusterSizeAllowed);
SAME_PLACE(PointerAttributes, host_pointer, cudaPointerAttributes, hostPointer);
SAME_PLACE(PoolProperties, max_size, cudaMemPoolProps, maxSize);
SAME_PLACE(PoolProperties, max_size, CUmemPoolProps, maxSize);
SAME_PLACE(Copy, to.memory, cudaMemcpy3DParms, dstPtr);
SAME_PLACE(Copy, direction, cudaMemcpy3DParms, kind);
SAME_PLACE(Copy2D, to.device, CUDA_MEMCPY2D, dstDevice);
SAME_PLACE(Copy3D, to.pitch, CUDA_MEMCPY3D, dstPitch);
SAME_SIZE(Copy2D, CUDA_MEMCPY2D);
SAME_SIZE(Copy3D, CUDA_MEMCPY3D);
SAME_SIZE(LaunchAttribute, CUlaunchAttribute);
SAME_SIZE(LaunchAttribute, cudaLaunchAttribute);
SAME_PLACE(LaunchConfig, attribute_count, CUlaunchConfig, numAttrs);
SAME_PLACE(Configuration, attribute_count, cudaLaunchConfig_t, numAttrs);
SAME_SIZE(UpdateResult, CUgraphExecUpdateResultInfo);

SAME_NUMBER(MemoryType::Unified, CU_MEMORYTYPE_UNIFIED);
SAME_NUMBER(CaptureMode::Relaxed, CU_STREAM_CAPTURE_MODE_RELAXED);
SAME_NUMBER(PointerAttribute::Device, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
SAME_NUMBER(PointerAttribute::IsMapped, CU_POINTER_ATTRIBUTE_MAPPED);
SAME_NUMBER(PointerAttribute::Pool, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE);
SAME_NUMBER(PoolAttribute::MostUsed, CU_MEMPOOL_ATTR_USED_MEM_HIGH);

} // namespace
} // namespace gridtest::cudart
