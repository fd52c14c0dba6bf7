// Waits for a program's devices through the vendors' public functions, as the program could.
#include "loader/host_programs/inside/agent.h"

#include <cstdint>
#include <dlfcn.h>
#include <link.h>
#include <string_view>

namespace gridtest::loader {
namespace {

/// A library that the program has loaded. Every function that is used here returns 0 for success.
class LoadedLibrary {
public:
  /// One whose file's name starts in either way.
  LoadedLibrary(std::string_view vendors, std::string_view ours) : starts_{vendors, ours} {
    dl_iterate_phdr(
        [](dl_phdr_info *library, size_t, void *self) {
          return static_cast<LoadedLibrary *>(self)->consider(library->dlpi_name) ? 1 : 0;
        },
        this);
    if (!path_.empty())
      handle_ = dlopen(path_.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  }
  LoadedLibrary(const LoadedLibrary &) = delete;
  ~LoadedLibrary() {
    if (handle_ != nullptr)
      dlclose(handle_);
  }

  /// Returns `absent` if there is no such function.
  template <class Result = int, class... Arguments>
  Result call(const char *name, Result absent, Arguments... arguments) const {
    void *function = handle_ != nullptr ? dlsym(handle_, name) : nullptr;
    return function ? reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...) : absent;
  }
  template <class... Arguments> bool succeeds(const char *name, Arguments... arguments) const {
    return call(name, 1, arguments...) == 0;
  }

private:
  bool consider(std::string_view path) {
    for (const std::string_view start : starts_)
      if (path.substr(path.rfind('/') + 1).starts_with(start))
        path_ = path;
    return !path_.empty();
  }

  std::string_view starts_[2];
  std::string path_;
  void *handle_ = nullptr;
};

/// The errors that outlast the call which returns them, in CUDA's numbering and in HIP's.
bool is_lasting(int error) {
  constexpr int k_uncorrectable_memory = 214, k_destroyed_context = 709;
  return error == k_uncorrectable_memory ||
         (error >= 700 && error < 800 && error != k_destroyed_context) || error == 999;
}

int synchronize_contexts(const LoadedLibrary &cuda) {
  int error = cuda.call("cuCtxSynchronize", 0);
  int devices = 0;
  cuda.succeeds("cuDeviceGetCount", &devices);
  for (int device = 0; device < devices && !is_lasting(error); ++device) {
    unsigned flags = 0;
    int is_active = 0;
    void *current = nullptr, *primary = nullptr;
    if (!cuda.succeeds("cuDevicePrimaryCtxGetState", device, &flags, &is_active) || !is_active)
      continue;
    cuda.succeeds("cuCtxGetCurrent", &current);
    error = cuda.call("cuDevicePrimaryCtxRetain", 0, &primary, device);
    if (error != 0)
      continue;
    if (primary != current && cuda.succeeds("cuCtxSetCurrent", primary)) {
      error = cuda.call("cuCtxSynchronize", 0);
      cuda.succeeds("cuCtxSetCurrent", current);
    }
    cuda.succeeds("cuDevicePrimaryCtxRelease_v2", device);
  }
  return error;
}

} // namespace

std::string finish_cuda_work() {
  const LoadedLibrary cuda("libcuda.so", "libgridtest-sim-cuda.so");
  const int error = synchronize_contexts(cuda);
  if (!is_lasting(error))
    return "";
  const char *name = nullptr;
  return cuda.succeeds("cuGetErrorName", error, &name) ? name : "error " + std::to_string(error);
}

std::string finish_hip_work() {
  // Any call would start HIP's runtime. HSA's answers this one only if that has happened.
  constexpr int k_major_version = 0;
  uint16_t version = 0;
  if (!LoadedLibrary("libhsa-runtime64.so", "libgridtest-sim-hsa.so")
           .succeeds("hsa_system_get_info", k_major_version, &version))
    return "";
  const LoadedLibrary hip("libamdhip64.so", "libamdhip64-");
  const int error = hip.call("hipDeviceSynchronize", 0);
  return is_lasting(error) ? hip.call<const char *>("hipGetErrorName", "an error", error) : "";
}

} // namespace gridtest::loader
