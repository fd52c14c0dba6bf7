// What differs between CUDA 12 and 13. It is compiled for each, with GRIDTEST_CUDART_MAJOR set.
#include "simulator/cuda/older_forms.h"
#include "simulator/cudart/runtime.h"

#include <type_traits>

namespace gridtest::cudart {
namespace {

constexpr int k_version = GRIDTEST_CUDART_MAJOR == 12 ? 12090 : 13000;
using Properties =
    std::conditional_t<GRIDTEST_CUDART_MAJOR == 12, DeviceProperties12, DeviceProperties13>;

Result get_version(int *version) { return give(version, k_version); }
Result get_properties(Properties *properties, Device device) {
  return read_properties(properties, device);
}

Result entry_point(const char *name, void **function, unsigned long long flags, int *status) {
  return cuGetProcAddress_v2(name, function, GRIDTEST_CUDART_MAJOR * 1000, flags, status);
}

} // namespace

GRIDTEST_CUDART_TWINS(cudaGetDriverEntryPoint, ptsz, entry_point)
GRIDTEST_CUDART(cudaRuntimeGetVersion, get_version, Needs::Nothing)

#if GRIDTEST_CUDART_MAJOR == 12
GRIDTEST_LACKING(cudaGetDeviceProperties)
GRIDTEST_CUDART(cudaGetDeviceProperties_v2, get_properties, Needs::Driver)
GRIDTEST_CUDART(cudaMemAdvise, older::advise)
GRIDTEST_CUDART(cudaMemAdvise_v2, cuMemAdvise_v2)
GRIDTEST_CUDART_TWINS(cudaMemPrefetchAsync, ptsz, older::prefetch)
GRIDTEST_CUDART_TWINS(cudaMemPrefetchAsync_v2, ptsz, cuMemPrefetchAsync_v2)
GRIDTEST_LACKING(cudaStreamGetCaptureInfo)
GRIDTEST_LACKING(cudaStreamGetCaptureInfo_ptsz)
GRIDTEST_CUDART_TWINS(cudaStreamGetCaptureInfo_v2, ptsz, older::get_capture_info)
#else
GRIDTEST_CUDART(cudaGetDeviceProperties, get_properties, Needs::Driver)
GRIDTEST_CUDART(cudaMemAdvise, cuMemAdvise_v2)
GRIDTEST_CUDART_TWINS(cudaMemPrefetchAsync, ptsz, cuMemPrefetchAsync_v2)
GRIDTEST_CUDART_TWINS(cudaStreamGetCaptureInfo, ptsz, cuStreamGetCaptureInfo_v3)
#endif

} // namespace gridtest::cudart
