// The other names under which the driver's functions are found, and the search by name.
#include "simulator/core/host_stack.h"
#include "simulator/core/machine.h"
#include "simulator/cuda/driver.h"
#include "simulator/cuda/exports.h"
#include "simulator/cuda/older_forms.h"

#include <dlfcn.h>

namespace gridtest::protocol::cuda {

using namespace simulator;
using namespace simulator::cuda;

namespace {

constexpr uint64_t k_prefer_thread_stream = 2;
constexpr int k_symbol_not_found = 1;

/// The variants that a caller gets only from some version on. Any other name has its `_v2`.
constexpr struct {
  std::string_view name, suffix;
  int since;
} k_variants[] = {{"cuCtxCreate", "_v4", 12050},
                  {"cuCtxCreate", "_v3", 11040},
                  {"cuCtxGetDevice", "_v2", 13000},
                  {"cuCtxSynchronize", "_v2", 13000},
                  {"cuGetProcAddress", "_v2", 12000},
                  {"cuGraphExecUpdate", "_v2", 12000},
                  {"cuMemAdvise", "_v2", 12020},
                  {"cuMemPrefetchAsync", "_v2", 12020},
                  {"cuStreamGetCaptureInfo", "_v3", 12030},
                  {"cuStreamGetCaptureInfo", "_v2", 11030},
                  {"cuStreamGetCtx", "_v2", 12050}};

void *find_export(const std::string &name) {
  static void *const k_self = [] {
    Dl_info self{};
    dladdr(reinterpret_cast<void *>(find_export), &self);
    return dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  }();
  return name.starts_with("cu") ? dlsym(k_self, name.c_str()) : nullptr;
}

std::string variant_of(const std::string &name, int version) {
  bool is_too_early_for_v2 = false;
  for (const auto &[base, suffix, since] : k_variants) {
    if (base == name && version >= since)
      return name + std::string(suffix);
    is_too_early_for_v2 |= base == name && suffix == "_v2";
  }
  return !is_too_early_for_v2 && find_export(name + "_v2") != nullptr ? name + "_v2" : name;
}

// Older forms of today's functions.

Result create_context(Context *context, unsigned flags, Device device) {
  return cuCtxCreate_v4(context, nullptr, flags, device);
}
Result create_context_v3(Context *context, void *affinities, int, unsigned flags, Device device) {
  return cuCtxCreate_v4(context, affinities, flags, device);
}

Result get_proc_address(const char *name, void **function, int version, uint64_t flags) {
  return cuGetProcAddress_v2(name, function, version, flags, nullptr);
}

/// The names without `_v2` have 32-bit sizes and pointers, and work with no context of today.
Result from_before_cuda_4() { return Result::InvalidContext; }

/// NVRTC asks only to use the driver's cache, and does without.
Result get_export_table() {
  Dl_info caller{};
  if (dladdr(__builtin_return_address(0), &caller) == 0 ||
      (std::strstr(caller.dli_fname, "libnvrtc") == nullptr &&
       std::strstr(caller.dli_fname, "libnvJitLink") == nullptr))
    report(
        FindingKind::Unsupported,
        "The simulator has none of the driver's private tables, which the static CUDA runtime and "
        "NVIDIA's closed libraries use. Link with -cudart shared, and run what needs such a "
        "library on a GPU.");
  return Result::NotSupported;
}

template <auto Function> struct Same;
template <typename... Parameters, Result (*Function)(Parameters...)> struct Same<Function> {
  static Result call(Parameters... arguments) { return Function(arguments...); }
};

template <auto Function>
constexpr auto k_on_thread_stream = OnThreadStream<Same<Function>::call>::call;

} // namespace

Result gridtest_cuda_unsupported(const char *what) {
  if (!is_forked())
    machine().findings.add_grouped(
        what, finding_here(FindingKind::Unsupported,
                           "The simulator does not support " + std::string(what) + "."));
  return Result::NotSupported;
}

Result lack(const char *name) { return gridtest_cuda_unsupported(name); }

Result cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags,
                           int *status) {
  if (name == nullptr || function == nullptr || version > k_driver_version ||
      flags > k_prefer_thread_stream)
    return Result::InvalidValue;
  const std::string variant = variant_of(name, version);
  // With no preference, the caller gets what `cudaGetDriverEntryPoint_ptsz` has asked for.
  const bool is_own_stream = gridtest_cuda_use_thread_stream(false);
  gridtest_cuda_use_thread_stream(is_own_stream);
  if (flags == 0 && is_own_stream)
    flags = k_prefer_thread_stream;
  *function = nullptr;
  for (const char *suffix : {"_ptsz", "_ptds"})
    if (flags == k_prefer_thread_stream && *function == nullptr)
      *function = find_export(variant + suffix);
  if (*function == nullptr)
    *function = find_export(variant);
  give(status, *function != nullptr ? 0 : k_symbol_not_found);
  return Result::Success;
}

GRIDTEST_EXPORT(cuCtxCreate_v2, create_context)
GRIDTEST_EXPORT(cuCtxCreate_v3, create_context_v3)
GRIDTEST_EXPORT(cuDeviceGetUuid, Same<cuDeviceGetUuid_v2>::call)
GRIDTEST_EXPORT(cuEventElapsedTime, Same<cuEventElapsedTime_v2>::call)
GRIDTEST_EXPORT(cuGetExportTable, get_export_table)
GRIDTEST_EXPORT(cuGetProcAddress, get_proc_address)
GRIDTEST_EXPORT(cuKernelGetName, Same<cuFuncGetName>::call)
GRIDTEST_EXPORT(cuLibraryGetManaged, Same<cuLibraryGetGlobal>::call)
GRIDTEST_EXPORT(cuMemAdvise, older::advise)
GRIDTEST_EXPORT(cuMemcpy2DUnaligned_v2, Same<cuMemcpy2D_v2>::call)
GRIDTEST_EXPORT(cuMemPrefetchAsync, older::prefetch)
GRIDTEST_EXPORT(cuMemPrefetchAsync_ptsz, k_on_thread_stream<older::prefetch>)
GRIDTEST_EXPORT(cuModuleLoadFatBinary, Same<cuModuleLoadData>::call)
GRIDTEST_EXPORT(cuStreamGetCaptureInfo_v2, older::get_capture_info)
GRIDTEST_EXPORT(cuStreamGetCaptureInfo_v2_ptsz, k_on_thread_stream<older::get_capture_info>)

#define OLD(name) GRIDTEST_EXPORT(name, from_before_cuda_4)
// clang-format off
OLD(cuCtxDestroy) OLD(cuDevicePrimaryCtxRelease) OLD(cuLinkAddData) OLD(cuLinkCreate)
OLD(cuMemAlloc) OLD(cuMemAllocHost) OLD(cuMemcpyDtoH) OLD(cuMemcpyHtoD) OLD(cuMemFree)
OLD(cuMemHostGetDevicePointer) OLD(cuMemsetD8) OLD(cuModuleGetGlobal) OLD(cuStreamDestroy)

// What --default-stream per-thread calls.
#define PTDS(name) GRIDTEST_EXPORT(name##_ptds, k_on_thread_stream<name>)
#define PTSZ(name) GRIDTEST_EXPORT(name##_ptsz, k_on_thread_stream<name>)
PTDS(cuMemcpy) PTDS(cuMemcpyHtoD_v2) PTDS(cuMemcpyDtoH_v2) PTDS(cuMemcpyDtoD_v2) PTDS(cuMemcpy2D_v2)
PTDS(cuMemcpy3D_v2) PTDS(cuMemsetD8_v2) PTDS(cuMemsetD16_v2) PTDS(cuMemsetD32_v2)
PTDS(cuMemsetD2D8_v2) PTSZ(cuEventRecord) PTSZ(cuEventRecordWithFlags) PTSZ(cuGraphLaunch)
PTSZ(cuGraphUpload) PTSZ(cuLaunchCooperativeKernel) PTSZ(cuLaunchHostFunc) PTSZ(cuLaunchKernel)
PTSZ(cuLaunchKernelEx) PTSZ(cuMemAllocAsync) PTSZ(cuMemAllocFromPoolAsync) PTSZ(cuMemFreeAsync)
PTSZ(cuMemPrefetchAsync_v2) PTSZ(cuMemcpy2DAsync_v2) PTSZ(cuMemcpy3DAsync_v2) PTSZ(cuMemcpyAsync)
PTSZ(cuMemcpyDtoDAsync_v2) PTSZ(cuMemcpyDtoHAsync_v2) PTSZ(cuMemcpyHtoDAsync_v2)
PTSZ(cuMemsetD16Async) PTSZ(cuMemsetD2D8Async) PTSZ(cuMemsetD32Async) PTSZ(cuMemsetD8Async)
PTSZ(cuStreamAddCallback) PTSZ(cuStreamAttachMemAsync) PTSZ(cuStreamBeginCapture_v2)
PTSZ(cuStreamEndCapture) PTSZ(cuStreamGetCaptureInfo_v3) PTSZ(cuStreamGetCtx)
PTSZ(cuStreamGetDevice) PTSZ(cuStreamGetFlags) PTSZ(cuStreamGetId) PTSZ(cuStreamGetPriority)
PTSZ(cuStreamIsCapturing) PTSZ(cuStreamQuery) PTSZ(cuStreamSynchronize) PTSZ(cuStreamWaitEvent)
// clang-format on

} // namespace gridtest::protocol::cuda
