// A loaded module's kernels and variables.
#include "simulator/core/findings.h"
#include "simulator/cuda/driver.h"

#include <algorithm>

namespace gridtest::simulator::cuda {
namespace {

const ptx::Symbol *find_symbol(const LoadedModule &module, const char *name) {
  const auto &symbols = module.program->module().symbols;
  const auto found = symbols.find(name);
  return found == symbols.end() ? nullptr : &found->second;
}

} // namespace

unsigned LoadedFunction::max_threads() const {
  return kernel->max_threads == 0
             ? k_max_threads_per_block
             : std::min<uint64_t>(kernel->max_threads, k_max_threads_per_block);
}

} // namespace gridtest::simulator::cuda

namespace gridtest::protocol::cuda {

using namespace simulator;
using namespace simulator::cuda;

Result cuModuleUnload(Module module) {
  GRIDTEST_CUDA_CALL(Needs::IdleDevice, CallKind::Teardown);
  LoadedModule *loaded = find_handle(call.context().modules, module);
  if (loaded == nullptr)
    return Result::InvalidHandle;
  for (const auto &[kernel, function] : loaded->functions)
    call.context().functions.erase(&function);
  loaded->program->unload();
  call.context().modules.remove_if([&](const LoadedModule &each) { return &each == loaded; });
  return Result::Success;
}

// Kernels are loaded lazily, and loading waits for those that run.
Result cuModuleGetFunction(Function *function, Module module, const char *name) {
  GRIDTEST_CUDA_CALL(Needs::IdleDevice);
  LoadedModule *loaded = find_handle(call.context().modules, module);
  if (loaded == nullptr || name == nullptr)
    return loaded == nullptr ? Result::InvalidHandle : Result::InvalidValue;
  const ptx::Symbol *symbol = find_symbol(*loaded, name);
  if (symbol == nullptr || !symbol->is_function ||
      !loaded->program->module().functions[symbol->index].is_kernel)
    return Result::NotFound;
  const ptx::Function &kernel = loaded->program->module().functions[symbol->index];
  const uint64_t shared_bytes = loaded->program->resources(kernel).static_shared_bytes;
  if (shared_bytes > k_default_shared_limit) {
    report(FindingKind::Unsupported, "'" + demangled(name) + "' has " +
                                         count_of(shared_bytes, "byte") +
                                         " of static shared memory, and the most is " +
                                         std::to_string(k_default_shared_limit) + ".");
    return Result::InvalidPtx;
  }
  const LoadedFunction made{loaded->program, &kernel, shared_bytes,
                            k_default_shared_limit - shared_bytes};
  LoadedFunction *state = &loaded->functions.try_emplace(&kernel, made).first->second;
  call.context().functions[state] = state;
  return give(function, reinterpret_cast<Function>(state));
}

Result cuModuleGetGlobal_v2(DevicePointer *address, size_t *size, Module module, const char *name) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  const LoadedModule *loaded = find_handle(call.context().modules, module);
  if (loaded == nullptr || name == nullptr)
    return loaded == nullptr ? Result::InvalidHandle : Result::InvalidValue;
  const ptx::Symbol *symbol = find_symbol(*loaded, name);
  if (symbol == nullptr || symbol->is_function || loaded->program->address_of(*symbol) == 0)
    return Result::NotFound;
  give(address, loaded->program->address_of(*symbol));
  give(size, loaded->program->module().variables[symbol->index].size);
  return address != nullptr || size != nullptr ? Result::Success : Result::InvalidValue;
}

Result cuFuncGetAttribute(int *value, FunctionAttribute attribute, Function function) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  if (!call.context().functions.contains(function))
    return Result::InvalidHandle;
  const LoadedFunction &state = *call.context().functions[function];
  switch (attribute) {
  case FunctionAttribute::MaxThreadsPerBlock: return give(value, state.max_threads());
  case FunctionAttribute::SharedBytes: return give(value, state.static_shared_bytes);
  case FunctionAttribute::ConstantBytes: return give(value, state.program->constant_bytes());
  case FunctionAttribute::LocalBytes: return give(value, state.program->local_bytes(*state.kernel));
  case FunctionAttribute::MaxDynamicSharedBytes: return give(value, state.max_dynamic_shared_bytes);
  // PTX does not say; no real kernel has none.
  case FunctionAttribute::Registers: return give(value, 0);
  }
  return Result::InvalidValue;
}

Result cuFuncSetAttribute(Function function, FunctionAttribute attribute, int value) {
  GRIDTEST_CUDA_CALL(Needs::IdleDevice);
  if (!call.context().functions.contains(function))
    return Result::InvalidHandle;
  LoadedFunction &state = *call.context().functions[function];
  if (attribute != FunctionAttribute::MaxDynamicSharedBytes || value < 0 ||
      state.static_shared_bytes + value > driver().processor->max_shared_bytes)
    return Result::InvalidValue;
  state.max_dynamic_shared_bytes = value;
  return Result::Success;
}

} // namespace gridtest::protocol::cuda
