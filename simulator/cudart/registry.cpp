// What a program's constructors register: its fat binaries, and the host's stand-ins for the
// kernels and variables in them. Nothing is loaded until it is used.
#include "simulator/cudart/runtime.h"

#include <algorithm>
#include <list>
#include <map>
#include <mutex>
#include <string_view>
#include <vector>

namespace gridtest::cudart {
namespace {

struct Wrapper {
  static constexpr int k_linked = 2;

  int magic, version;
  const void *fat_binary;
  const void *const *relocatable; ///< If it is linked: the parts, which have the PTX.
};

struct Managed {
  void **pointer;
  const char *name;
};

struct Binary {
  const Wrapper *wrapper;
  Library library = nullptr;
  std::vector<Managed> managed = {};
};

struct Symbol {
  Binary *binary;
  const char *name;
  Function kernel = nullptr;
};

struct Registry {
  std::mutex mutex;
  std::list<Binary> binaries;
  std::map<const void *, Symbol> kernels, variables;
};

/// Other libraries' constructors and destructors use it.
Registry &registry() {
  static Registry &the_registry = *new Registry;
  return the_registry;
}

Result load(Binary &binary) {
  const Wrapper &wrapper = *binary.wrapper;
  if (binary.library != nullptr)
    return Result::Success;
  return wrapper.version == Wrapper::k_linked
             ? gridtest_cuda_link_library(&binary.library, wrapper.relocatable)
             : cuLibraryLoadData(&binary.library, &wrapper, nullptr, nullptr, 0, nullptr, nullptr,
                                 0);
}

/// What cannot be loaded fails when it is used.
void load_all_if_eager() {
  const char *loading = std::getenv("CUDA_MODULE_LOADING");
  if (loading == nullptr || std::string_view(loading) != "EAGER")
    return;
  for (auto &[stub, symbol] : registry().kernels)
    if (Function function = nullptr;
        symbol.binary->library == nullptr && load(*symbol.binary) == Result::Success &&
        cuLibraryGetKernel(&symbol.kernel, symbol.binary->library, symbol.name) == Result::Success)
      cuKernelGetFunction(&function, symbol.kernel);
}

Result place_managed_variables(Binary &binary) {
  GRIDTEST_CUDA_TRY(prepare(Needs::Context));
  GRIDTEST_CUDA_TRY(load(binary));
  for (const auto &[pointer, name] : binary.managed) {
    DevicePointer address = 0;
    GRIDTEST_CUDA_TRY(cuLibraryGetGlobal(&address, nullptr, binary.library, name));
    *pointer = reinterpret_cast<void *>(address);
    // The program names such a variable by its own memory.
    registry().variables[*pointer] = {&binary, name};
  }
  return Result::Success;
}

} // namespace

Result find_kernel(const void *stub, Function &kernel) {
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().kernels.find(stub);
  if (found == registry().kernels.end()) {
    const char *name = nullptr;
    kernel = static_cast<Function>(const_cast<void *>(stub));
    const Result result = cuFuncGetName(&name, kernel);
    return result == Result::InvalidHandle ? k_invalid_device_function : result;
  }
  Symbol &symbol = found->second;
  if (symbol.kernel == nullptr) {
    load_all_if_eager();
    GRIDTEST_CUDA_TRY(load(*symbol.binary));
    if (cuLibraryGetKernel(&symbol.kernel, symbol.binary->library, symbol.name) != Result::Success)
      return k_invalid_device_function;
  }
  return give(&kernel, symbol.kernel);
}

Result find_variable(const void *symbol, DevicePointer &address, size_t &size) {
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().variables.find(symbol);
  if (found == registry().variables.end())
    return k_invalid_symbol;
  GRIDTEST_CUDA_TRY(load(*found->second.binary));
  const Result result =
      cuLibraryGetGlobal(&address, &size, found->second.binary->library, found->second.name);
  return result == Result::NotFound ? k_invalid_symbol : result;
}

void renew_managed_variables() {
  const std::lock_guard lock(registry().mutex);
  for (Binary &binary : registry().binaries)
    if (binary.library != nullptr && !binary.managed.empty())
      place_managed_variables(binary);
}

GRIDTEST_CUDART_PLAIN Binary *__cudaRegisterFatBinary(const Wrapper *wrapper) {
  const std::lock_guard lock(registry().mutex);
  return &registry().binaries.emplace_back(wrapper);
}

GRIDTEST_CUDART_PLAIN void __cudaRegisterFatBinaryEnd(Binary *) {}

GRIDTEST_CUDART_PLAIN void __cudaUnregisterFatBinary(Binary *binary) {
  if (binary->library != nullptr)
    cuLibraryUnload(binary->library);
  const std::lock_guard lock(registry().mutex);
  for (auto *symbols : {&registry().kernels, &registry().variables})
    std::erase_if(*symbols, [&](const auto &entry) { return entry.second.binary == binary; });
  registry().binaries.remove_if([&](const Binary &each) { return &each == binary; });
}

// These three have further parameters, which say nothing that the PTX does not.

GRIDTEST_CUDART_PLAIN void __cudaRegisterFunction(Binary *binary, const void *stub, const char *,
                                                  const char *name) {
  const std::lock_guard lock(registry().mutex);
  registry().kernels.try_emplace(stub, binary, name);
}

GRIDTEST_CUDART_PLAIN void __cudaRegisterVar(Binary *binary, const void *symbol, const char *,
                                             const char *name) {
  const std::lock_guard lock(registry().mutex);
  registry().variables.try_emplace(symbol, binary, name);
}

GRIDTEST_CUDART_PLAIN void __cudaRegisterManagedVar(Binary *binary, void **pointer, const char *,
                                                    const char *name) {
  const std::lock_guard lock(registry().mutex);
  binary->managed.push_back({pointer, name});
}

/// Called before the host first touches a `__managed__` variable.
GRIDTEST_CUDART_PLAIN bool __cudaInitModule(Binary *binary) {
  const std::lock_guard lock(registry().mutex);
  return remember(place_managed_variables(*binary)) == Result::Success;
}

} // namespace gridtest::cudart
