// Loading and linking PTX. Nothing is compiled here, but what a real driver's compiler would refuse
// is refused, and its info log says how many registers each kernel could have had.
#include "simulator/cuda/driver.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>

namespace gridtest::simulator::cuda {
namespace {

using protocol::cuda::JitOption;

constexpr unsigned k_newest_ptx = 90;
constexpr uint64_t k_max_constant_bytes = 64 << 10;
constexpr uint64_t k_max_parameter_bytes = 4096;

constexpr unsigned k_most_registers = 255;

/// The PTX follows this in a link's output.
constexpr std::string_view k_linked = "\177ELF, as the simulator links it\n";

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

LoadResult parse(ptx::Program &program) {
  const std::string_view image = program.text();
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
  return {};
}

/// A kernel's bound overrides the cap. `blocks` of it must fit in 64 K registers.
unsigned registers_allowed(const ptx::Function &kernel, uint64_t blocks, unsigned cap) {
  if (kernel.max_threads == 0)
    return cap != 0 ? cap : k_most_registers;
  const uint64_t threads = (kernel.max_threads * blocks + 127) / 128 * 128;
  return std::min<uint64_t>(65536 / threads / 8 * 8, k_most_registers);
}

/// Told nothing of blocks, the assembler aims to fill the multiprocessor with them.
std::string register_log(const ptx::Module &module, unsigned cap) {
  std::string log;
  for (const ptx::Function &kernel : module.functions) {
    if (!kernel.is_kernel)
      continue;
    const uint64_t filling =
        std::max<uint64_t>(2048 / std::max<uint64_t>(kernel.max_threads, 1), 1);
    log += std::string(kernel.name) + ": at most " +
           std::to_string(
               registers_allowed(kernel, kernel.min_blocks ? kernel.min_blocks : filling, cap)) +
           " registers\n";
  }
  return log;
}

/// A function that is compiled apart may take all the registers that the cap leaves it.
LoadResult check_callees(const ptx::Module &module, unsigned cap) {
  const unsigned taken = cap != 0 ? cap : k_most_registers;
  for (const ptx::Function &kernel : module.functions) {
    const unsigned allowed = registers_allowed(kernel, std::max(kernel.min_blocks, 1U), cap);
    if (allowed < taken && kernel.body.find("call") != std::string_view::npos)
      return {Result::InvalidPtx,
              "'" + std::string(kernel.name) + "' may have " + std::to_string(allowed) +
                  " registers, and calls a function that may have " + std::to_string(taken)};
  }
  return {};
}

JitSettings read_settings(unsigned count, const JitOption *options, void **values) {
  JitSettings settings{.names = {options, options + count}, .values = values};
  for (unsigned index = 0; index < count; ++index)
    if (options[index] == JitOption::MaxRegisters)
      settings.max_registers = reinterpret_cast<uintptr_t>(values[index]);
  return settings;
}

/// A log's size travels as the value itself, in and out, and counts the NUL.
void write_log(const JitSettings &settings, JitOption buffer_option, JitOption size_option,
               std::string_view text) {
  const std::vector<JitOption> &options = settings.names;
  void **values = settings.values;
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

Result conclude(const JitSettings &settings, const ptx::Program &program,
                const LoadResult &verdict) {
  if (std::ranges::count(settings.names, JitOption::InfoLog) != 0)
    write_log(settings, JitOption::InfoLog, JitOption::InfoLogSize,
              verdict.result == Result::Success
                  ? register_log(program.module(), settings.max_registers)
                  : "");
  write_log(settings, JitOption::ErrorLog, JitOption::ErrorLogSize, verdict.log);
  return verdict.result;
}

} // namespace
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
  std::string_view text = static_cast<const char *>(image);
  if (text.starts_with(k_linked))
    text.remove_prefix(k_linked.size());
  else if (enter_call("compile_whole_program"))
    return Result::Unknown;
  std::shared_ptr<ptx::Program> program = std::move(driver().last_linked);
  LoadResult verdict;
  if (!program || program->text() != text) {
    program = std::make_shared<ptx::Program>(std::string(text));
    verdict = parse(*program);
  }
  if (verdict.result == Result::Success && !program->load(uint64_t{1} << call.context().device))
    verdict = {Result::OutOfMemory, ""};
  if (conclude(read_settings(option_count, options, values), *program, verdict) != Result::Success)
    return verdict.result;
  LoadedModule &loaded = call.context().modules.emplace_back();
  loaded.program = program;
  return give(module, reinterpret_cast<Module>(&loaded));
}

Result cuLinkCreate_v2(unsigned option_count, JitOption *options, void **values, LinkState *state) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  if (state == nullptr || (option_count != 0 && (options == nullptr || values == nullptr)))
    return Result::InvalidValue;
  call.context().links.push_back({read_settings(option_count, options, values)});
  return give(state, reinterpret_cast<LinkState>(&call.context().links.back()));
}

Result cuLinkAddData_v2(LinkState state, JitInput type, void *data, size_t size, const char *,
                        unsigned option_count, JitOption *, void **) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  auto *link = find_handle(call.context().links, state);
  if (link == nullptr)
    return Result::InvalidHandle;
  const auto *text = static_cast<const char *>(data);
  if (text == nullptr || size == 0 || text[size - 1] != '\0')
    return Result::InvalidValue;
  if (type != JitInput::Ptx || option_count != 0 || !link->output.empty()) {
    report(FindingKind::Unsupported,
           "The simulator does not support a link of more than one PTX text.");
    return Result::NotSupported;
  }
  const auto program = std::make_shared<ptx::Program>(text);
  LoadResult verdict = parse(*program);
  if (verdict.result == Result::Success)
    verdict = check_callees(program->module(), link->settings.max_registers);
  if (conclude(link->settings, *program, verdict) != Result::Success)
    return verdict.result;
  link->output.append(k_linked).append(program->text());
  driver().last_linked = program;
  return Result::Success;
}

Result cuLinkComplete(LinkState state, void **cubin, size_t *size) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  auto *link = find_handle(call.context().links, state);
  if (link == nullptr || link->output.empty())
    return link == nullptr ? Result::InvalidHandle : Result::InvalidValue;
  give(size, link->output.size() + 1);
  return give(cubin, link->output.data());
}

Result cuLinkDestroy(LinkState state) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  const auto is_it = [&](const auto &link) { return &link == static_cast<void *>(state); };
  return call.context().links.remove_if(is_it) != 0 ? Result::Success : Result::InvalidHandle;
}

} // namespace gridtest::protocol::cuda
