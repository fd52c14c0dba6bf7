// Loading PTX, and finding its kernels and variables.
#include "simulator/core/findings.h"
#include "simulator/cuda/driver.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <span>

namespace gridtest::simulator::cuda {
namespace {

using protocol::cuda::JitOption;

constexpr unsigned k_newest_ptx = 90;
constexpr uint64_t k_max_constant_bytes = 64 << 10;
constexpr uint64_t k_max_parameter_bytes = 4096;

struct LoadResult {
  Result result = Result::Success;
  std::string log;
};

LoadResult check_target(const ptx::Module &module, const Processor &processor) {
  if (module.version > k_newest_ptx)
    return {Result::UnsupportedPtxVersion, "the PTX version is above 9.0"};
  const std::string_view target = module.target;
  unsigned capability = 0;
  if (target.starts_with("sm_"))
    std::from_chars(target.begin() + 3, target.end(), capability);
  if (capability == 0)
    return {Result::InvalidPtx, "'" + std::string(target) + "' is not a target"};
  if (capability > processor.capability ||
      (target.ends_with('a') && capability != processor.capability))
    return {Result::NoBinaryForGpu,
            "PTX for " + std::string(target) + " cannot run on " + std::string(processor.name)};
  return {};
}

LoadResult load(ptx::Program &program, std::string_view image, unsigned device) {
  if (image.starts_with("\177ELF"))
    return {Result::NoBinaryForGpu, "the simulator runs PTX, and this is machine code"};
  if (image.find(".version") == std::string_view::npos)
    return {Result::InvalidImage, "this is not PTX"};
  if (const char *disabled = std::getenv("CUDA_DISABLE_PTX_JIT");
      disabled != nullptr && disabled[0] == '1')
    return {Result::JitCompilationDisabled, "CUDA_DISABLE_PTX_JIT is set"};
  const std::string error = program.parse();
  if (!error.empty() && program.module().version <= k_newest_ptx)
    return {Result::InvalidPtx, error};
  if (LoadResult verdict = check_target(program.module(), *driver().processor);
      verdict.result != Result::Success)
    return verdict;
  if (program.constant_bytes() > k_max_constant_bytes)
    return {Result::InvalidPtx, "the module has more than 64 KiB of constant memory"};
  for (const ptx::Function &function : program.module().functions)
    if (function.is_kernel &&
        ptx::lay_out_parameters(function).back().offset > k_max_parameter_bytes)
      return {Result::InvalidPtx,
              "'" + std::string(function.name) + "' has more than 4096 bytes of parameters"};
  return {program.load(uint64_t{1} << device) ? Result::Success : Result::OutOfMemory, ""};
}

/// A log's size travels as the value itself, in and out, and counts the NUL.
void write_log(std::span<const JitOption> options, void **values, JitOption buffer_option,
               JitOption size_option, std::string_view text) {
  const size_t buffer = std::ranges::find(options, buffer_option) - options.begin();
  const size_t size = std::ranges::find(options, size_option) - options.begin();
  if (buffer == options.size() || size == options.size() || values[buffer] == nullptr)
    return;
  const auto room = static_cast<unsigned>(reinterpret_cast<uintptr_t>(values[size]));
  if (room == 0)
    return;
  const size_t length = text.copy(static_cast<char *>(values[buffer]), room - 1);
  static_cast<char *>(values[buffer])[length] = '\0';
  values[size] = reinterpret_cast<void *>(text.empty() ? 0 : length + 1);
}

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

Result cuModuleLoadDataEx(Module *module, const void *image, unsigned option_count,
                          JitOption *options, void **values) {
  GRIDTEST_CUDA_CALL(Needs::IdleDevice);
  if (module == nullptr || image == nullptr ||
      (option_count != 0 && (options == nullptr || values == nullptr)))
    return Result::InvalidValue;
  const std::string_view text = static_cast<const char *>(image);
  const auto program = std::make_shared<ptx::Program>(std::string(text));
  const LoadResult verdict = load(*program, text, call.context().device);
  write_log({options, option_count}, values, JitOption::InfoLog, JitOption::InfoLogSize, "");
  write_log({options, option_count}, values, JitOption::ErrorLog, JitOption::ErrorLogSize,
            verdict.log);
  if (verdict.result != Result::Success)
    return verdict.result;
  LoadedModule &loaded = call.context().modules.emplace_back();
  loaded.program = program;
  return give(module, reinterpret_cast<Module>(&loaded));
}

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
  GRIDTEST_CUDA_CALL(Needs::Context);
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
