// A loaded module's kernels and variables, and libraries, which become a module in each context.
#include "simulator/core/findings.h"
#include "simulator/cuda/driver.h"

#include <algorithm>

namespace gridtest::simulator::cuda {
namespace {

using namespace protocol::cuda;

constexpr int k_lazy_loading = 2;

Result module_of(Call &call, Library handle, Module &module) {
  LibraryState *library = driver().libraries.find(handle);
  if (library == nullptr)
    return Result::InvalidHandle;
  if (!library->modules.contains(&call.context())) {
    for (const auto &[context, other] : library->modules)
      if (std::ranges::any_of(driver().modules.find(other)->program->module().variables,
                              &ptx::Variable::is_managed))
        return gridtest_cuda_unsupported("a __managed__ variable on several devices");
    GRIDTEST_CUDA_TRY(
        load_module(call, &module, library->image.c_str(), {}, library->is_compilers));
    library->modules[&call.context()] = module;
  }
  return give(&module, library->modules[&call.context()]);
}

Result function_of(Call &call, Function handle, Function &function) {
  const LibraryKernel *kernel = driver().kernels.find(handle);
  if (kernel == nullptr)
    return Result::InvalidHandle;
  Module module = nullptr;
  GRIDTEST_CUDA_TRY(module_of(call, kernel->library, module));
  return get_function(&function, module, kernel->name.c_str());
}

} // namespace

void unload_module(Module module) {
  const LoadedModule &loaded = *driver().modules.find(module);
  for (const auto &[kernel, function] : loaded.functions)
    driver().functions.remove(function);
  loaded.program->unload();
  driver().modules.remove(module);
}

Result get_function(Function *function, Module module, const char *name) {
  LoadedModule *loaded = driver().modules.find(module);
  if (loaded == nullptr || name == nullptr)
    return loaded == nullptr ? Result::InvalidHandle : Result::InvalidValue;
  const ptx::Symbol *symbol = loaded->program->module().find(name);
  if (symbol == nullptr || !symbol->is_function ||
      !loaded->program->module().functions[symbol->index].is_kernel)
    return Result::NotFound;
  const ptx::Function &kernel = loaded->program->module().functions[symbol->index];
  if (loaded->functions.contains(&kernel))
    return give(function, loaded->functions[&kernel]);
  const uint64_t shared_bytes = loaded->program->resources(kernel).static_shared_bytes;
  if (shared_bytes > k_default_shared_limit) {
    report(protocol::FindingKind::Unsupported, "'" + demangled(name) + "' has " +
                                                   count_of(shared_bytes, "byte") +
                                                   " of static shared memory, and the most is " +
                                                   std::to_string(k_default_shared_limit) + ".");
    return Result::InvalidPtx;
  }
  driver().functions.add(&loaded->functions[&kernel],
                         {loaded->context, loaded->program, &kernel, name, shared_bytes,
                          k_default_shared_limit - shared_bytes});
  return give(function, loaded->functions[&kernel]);
}

Result get_global(DevicePointer *address, size_t *size, Module module, const char *name) {
  const LoadedModule *loaded = driver().modules.find(module);
  if (loaded == nullptr || name == nullptr)
    return loaded == nullptr ? Result::InvalidHandle : Result::InvalidValue;
  const ptx::Symbol *symbol = loaded->program->module().find(name);
  if (symbol == nullptr || symbol->is_function || loaded->program->address_of(*symbol) == 0)
    return Result::NotFound;
  give(address, loaded->program->address_of(*symbol));
  give(size, loaded->program->module().variables[symbol->index].size);
  return address != nullptr || size != nullptr ? Result::Success : Result::InvalidValue;
}

Result find_function(Call &call, Function handle, LoadedFunction *&function) {
  if (driver().functions.find(handle) == nullptr)
    GRIDTEST_CUDA_TRY(function_of(call, handle, handle));
  function = driver().functions.find(handle);
  return Result::Success;
}

} // namespace gridtest::simulator::cuda

namespace gridtest::protocol::cuda {

using namespace simulator;
using namespace simulator::cuda;

Result cuModuleUnload(Module module) {
  GRIDTEST_CUDA_CALL(Needs::IdleDevice, CallKind::Teardown);
  call.wait_for_all();
  if (driver().modules.find(module) == nullptr)
    return Result::InvalidHandle;
  for (const auto &[handle, library] : driver().libraries.all())
    for (const auto &[context, owned] : library.modules)
      if (owned == module)
        return Result::NotPermitted;
  unload_module(module);
  return Result::Success;
}

// Kernels are loaded lazily, and loading waits for those that run.
Result cuModuleGetFunction(Function *function, Module module, const char *name) {
  GRIDTEST_CUDA_CALL(Needs::IdleDevice);
  return get_function(function, module, name);
}

Result cuModuleGetGlobal_v2(DevicePointer *address, size_t *size, Module module, const char *name) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  return get_global(address, size, module, name);
}

Result cuModuleGetLoadingMode(int *mode) { return give(mode, k_lazy_loading); }

Result cuLibraryLoadData(Library *library, const void *image, JitOption *, void **, unsigned, int *,
                         void **, unsigned) {
  const void *const images[] = {image, nullptr};
  return gridtest_cuda_link_library(library, images);
}

Result gridtest_cuda_link_library(Library *library, const void *const *images) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  if (library == nullptr || *images == nullptr)
    return Result::InvalidValue;
  LibraryState state{.is_compilers = is_fat_image(*images)};
  for (; *images != nullptr; ++images)
    GRIDTEST_CUDA_TRY(add_to_link(state.image, *images));
  driver().libraries.add(library, std::move(state));
  return Result::Success;
}

Result cuLibraryUnload(Library library) {
  GRIDTEST_CUDA_CALL(Needs::Initialization, CallKind::Teardown);
  call.wait_for_all();
  const LibraryState *state = driver().libraries.find(library);
  if (state == nullptr)
    return Result::InvalidHandle;
  for (const auto &[context, module] : state->modules)
    unload_module(module);
  for (const auto &[name, kernel] : state->kernels)
    driver().kernels.remove(kernel);
  driver().libraries.remove(library);
  return Result::Success;
}

Result cuLibraryGetKernel(Function *kernel, Library library, const char *name) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  LibraryState *state = driver().libraries.find(library);
  if (state == nullptr || name == nullptr)
    return state == nullptr ? Result::InvalidHandle : Result::InvalidValue;
  if (!state->kernels.contains(name)) {
    // There may be no context to load it into, so the text must tell.
    const std::string entry = std::string(".entry ") + name;
    size_t at = state->image.find(entry);
    while (at != std::string::npos &&
           std::string_view("( \t\r\n{").find(state->image[at + entry.size()]) == std::string::npos)
      at = state->image.find(entry, at + 1);
    if (at == std::string::npos)
      return Result::NotFound;
    driver().kernels.add(&state->kernels[name], {library, name});
  }
  return give(kernel, state->kernels[name]);
}

Result cuLibraryGetModule(Module *module, Library library) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  return module != nullptr ? module_of(call, library, *module) : Result::InvalidValue;
}

Result cuLibraryGetGlobal(DevicePointer *address, size_t *size, Library library, const char *name) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  Module module = nullptr;
  GRIDTEST_CUDA_TRY(module_of(call, library, module));
  return get_global(address, size, module, name);
}

Result cuKernelGetFunction(Function *function, Function kernel) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  return function != nullptr ? function_of(call, kernel, *function) : Result::InvalidValue;
}

} // namespace gridtest::protocol::cuda
