// Holds our CUDA declarations against the toolkit's.
#include "gridtest/protocol/cuda.h"

#include <cuda.h>

#include <type_traits>

namespace gridtest::protocol::cuda {
namespace {

/// The toolkit's name for one of our types.
template <class Ours> struct Theirs : std::type_identity<Ours> {};
template <class Ours> using TheirType = typename Theirs<Ours>::type;
template <class Ours> struct Theirs<Ours *> : std::type_identity<TheirType<Ours> *> {};
template <class... Parameters>
struct Theirs<Result(Parameters...)> : std::type_identity<CUresult(TheirType<Parameters>...)> {};
template <> struct Theirs<Result> : std::type_identity<CUresult> {};
template <> struct Theirs<DeviceAttribute> : std::type_identity<CUdevice_attribute> {};
template <> struct Theirs<FunctionAttribute> : std::type_identity<CUfunction_attribute> {};
template <> struct Theirs<JitOption> : std::type_identity<CUjit_option> {};
template <> struct Theirs<JitInput> : std::type_identity<CUjitInputType> {};
template <> struct Theirs<OpaqueLinkState> : std::type_identity<CUlinkState_st> {};
template <> struct Theirs<Limit> : std::type_identity<CUlimit> {};
template <> struct Theirs<OpaqueContext> : std::type_identity<CUctx_st> {};
template <> struct Theirs<OpaqueModule> : std::type_identity<CUmod_st> {};
template <> struct Theirs<OpaqueFunction> : std::type_identity<CUfunc_st> {};
template <> struct Theirs<OpaqueStream> : std::type_identity<CUstream_st> {};

#define SAME_SIGNATURE(name, ...)                                                                  \
  static_assert(std::is_same_v<TheirType<Result(__VA_ARGS__)>, decltype(::name)>);
GRIDTEST_CUDA_FUNCTIONS(SAME_SIGNATURE)

#define SAME_VALUE(name, vendor_name, value)                                                       \
  static_assert((vendor_name) == (value) && sizeof(vendor_name) == sizeof(int));
GRIDTEST_CUDA_RESULTS(SAME_VALUE)
GRIDTEST_CUDA_DEVICE_ATTRIBUTES(SAME_VALUE)
GRIDTEST_CUDA_FUNCTION_ATTRIBUTES(SAME_VALUE)
GRIDTEST_CUDA_JIT_OPTIONS(SAME_VALUE)
GRIDTEST_CUDA_JIT_INPUTS(SAME_VALUE)
GRIDTEST_CUDA_LIMITS(SAME_VALUE)

static_assert(k_host_alloc_portable == CU_MEMHOSTALLOC_PORTABLE);
static_assert(k_host_alloc_device_map == CU_MEMHOSTALLOC_DEVICEMAP);
static_assert(k_host_alloc_write_combined == CU_MEMHOSTALLOC_WRITECOMBINED);
static_assert(k_stream_non_blocking == CU_STREAM_NON_BLOCKING);

} // namespace
} // namespace gridtest::protocol::cuda
