// Tells the program's allocations from the HIP runtime's own, which HSA's calls do not show.
//
// The runtime offers profilers a callback at the start of each of its calls, after it has set
// itself up. The first memory that the thread then allocates or locks is what the program asked
// for.
#include "simulator/hsa/runtime.h"

#include <dlfcn.h>
#include <utility>

namespace gridtest::simulator::hsa {
namespace {

constexpr uint32_t k_hip_calls_domain = 3; ///< ACTIVITY_DOMAIN_HIP_API
constexpr int k_not_traced = -1;

// hipMallocAsync is left out, since its pool keeps what the program frees, and hands it out again.
constexpr std::pair<std::string_view, HipMemory> k_allocating_calls[] = {
    {"hipMalloc", HipMemory::Plain},           {"hipExtMallocWithFlags", HipMemory::Plain},
    {"hipMallocPitch", HipMemory::Plain},      {"hipMemAllocPitch", HipMemory::Plain},
    {"hipMalloc3D", HipMemory::Plain},         {"hipHostMalloc", HipMemory::Plain},
    {"hipHostAlloc", HipMemory::Plain},        {"hipMallocHost", HipMemory::Plain},
    {"hipMemAllocHost", HipMemory::Plain},     {"hipMallocManaged", HipMemory::Managed},
    {"hipHostRegister", HipMemory::Registered}};

const char *(*name_of_hip_call)(uint32_t) = nullptr;
thread_local std::optional<uint32_t> current_hip_call;

int note_hip_call(uint32_t domain, uint32_t call, void * /*record*/) {
  if (domain == k_hip_calls_domain)
    current_hip_call = call;
  return k_not_traced;
}

} // namespace

void watch_hip_calls(const void *caller) {
  Dl_info file{};
  void *library =
      dladdr(caller, &file) != 0 ? dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  void *scope = library != nullptr ? library : RTLD_DEFAULT;
  void *name = dlsym(scope, "hipApiName");
  void *subscribe = dlsym(scope, "hipRegisterTracerCallback");
  if (name != nullptr && subscribe != nullptr) {
    name_of_hip_call = reinterpret_cast<decltype(name_of_hip_call)>(name);
    reinterpret_cast<void (*)(decltype(&note_hip_call))>(subscribe)(note_hip_call);
  }
  if (library != nullptr)
    dlclose(library);
}

HipMemory take_hip_allocation() {
  if (const std::optional<uint32_t> call = std::exchange(current_hip_call, std::nullopt))
    for (const auto &[name, kind] : k_allocating_calls)
      if (name == name_of_hip_call(*call))
        return kind;
  return HipMemory::RuntimesOwn;
}

} // namespace gridtest::simulator::hsa
