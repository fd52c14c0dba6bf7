// Loading and linking PTX. Nothing is compiled here, but what a real driver's compiler would refuse
// is refused, and its info log says how many registers each kernel could have had.
#include "gridtest/shared_logic/nvidia_targets.h"
#include "shared_logic/fat_binary.h"
#include "simulator/cuda/driver.h"

#include "llvm/Support/MemoryBuffer.h"

#include <algorithm>
#include <cstdlib>

namespace gridtest::simulator::cuda {
namespace {

using protocol::cuda::JitOption;

constexpr unsigned k_newest_ptx = 90;
constexpr unsigned k_ptx_with_large_parameters = 81;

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
  if (module.capability() == 0)
    return {Result::InvalidPtx, "'" + std::string(target) + "' is not a target"};
  if (!shared_logic::nvidia_code_fits(target, true, processor.capability))
    return {Result::NoBinaryForGpu,
            "PTX for " + std::string(target) + " cannot run on " + std::string(processor.name)};
  return {};
}

LoadResult parse(ptx::Program &program) {
  const std::string_view image = program.text();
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
  const unsigned most = program.module().version >= k_ptx_with_large_parameters ? 32764 : 4096;
  for (const ptx::Function &function : program.module().functions)
    if (function.is_kernel && ptx::lay_out_parameters(function).back().offset > most)
      return {Result::InvalidPtx, "'" + std::string(function.name) + "' has more than " +
                                      std::to_string(most) + " bytes of parameters"};
  return {};
}

/// What the compilers give `__cudaRegisterFatBinary` points at the fat binary.
const void *unwrap(const void *image) {
  const auto *bytes = static_cast<const char *>(image);
  if (std::strncmp(bytes, "\xb1\x43\x62\x46", 4) == 0)
    std::memcpy(static_cast<void *>(&image), bytes + 8, sizeof image);
  return image;
}

/// A program that has only machine code would run on a GPU, so this is the simulator's lack.
LoadResult lacks_ptx(const std::string &why) {
  if (environment().is_host_program)
    report(protocol::FindingKind::Unsupported,
           "The simulator runs PTX, and " + why + ". Build it with -gencode arch=compute_" +
               std::to_string(driver().processor->capability) + ",code=compute_" +
               std::to_string(driver().processor->capability) + ", or with NVRTC take the PTX.");
  return {Result::NoBinaryForGpu, "the simulator runs PTX, and " + why};
}

LoadResult read_fat_binary(const void *image, std::string &text) {
  using namespace shared_logic;
  const auto damaged = [](llvm::Error error) {
    return LoadResult{Result::InvalidImage, toString(std::move(error))};
  };
  std::vector<FatEntry> entries;
  if (llvm::Error error = read_fat_binaries(fat_binary_at(image)).moveInto(entries))
    return damaged(std::move(error));
  const FatEntry *entry = choose_ptx(entries, driver().processor->capability);
  if (entry == nullptr)
    return lacks_ptx("this code has none for " + std::string(driver().processor->name));
  llvm::Error error = entry->text().moveInto(text);
  return error ? damaged(std::move(error)) : LoadResult{};
}

/// From PTX, a fat binary or a link's output. `text` lies in the image, or else in `unpacked`.
LoadResult read_image(const void *image, std::string &unpacked, std::string_view &text) {
  if (is_fat_image(image)) {
    LoadResult verdict = read_fat_binary(unwrap(image), unpacked);
    text = unpacked;
    return verdict;
  }
  const std::string_view bytes = static_cast<const char *>(image);
  if (bytes.starts_with("\177ELF") && !bytes.starts_with(k_linked))
    return lacks_ptx("this is machine code");
  text = bytes.substr(bytes.starts_with(k_linked) ? k_linked.size() : 0);
  return {};
}

template <typename Use> Result with_file(const char *path, Use use) {
  if (path == nullptr)
    return Result::InvalidValue;
  const auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return Result::FileNotFound;
  const llvm::StringRef bytes = (*file)->getBuffer();
  if (is_fat_image(bytes.begin()) &&
      !llvm::expectedToOptional(shared_logic::read_fat_binaries(bytes)))
    return Result::InvalidImage;
  return use(bytes);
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

/// `program` may be null after a failure.
Result conclude(const JitSettings &settings, const ptx::Program *program,
                const LoadResult &verdict) {
  if (std::ranges::count(settings.names, JitOption::InfoLog) != 0)
    write_log(settings, JitOption::InfoLog, JitOption::InfoLogSize,
              verdict.result == Result::Success
                  ? register_log(program->module(), settings.max_registers)
                  : "");
  write_log(settings, JitOption::ErrorLog, JitOption::ErrorLogSize, verdict.log);
  return verdict.result;
}

} // namespace

bool is_fat_image(const void *image) {
  const auto *bytes = static_cast<const char *>(unwrap(image));
  return shared_logic::is_fat_binary({bytes, strnlen(bytes, 4)});
}

Result add_to_link(std::string &output, const void *image) {
  std::string unpacked;
  std::string_view text;
  const Result result = read_image(image, unpacked, text).result;
  if (result == Result::Success)
    output.append(output.empty() ? k_linked : "\n").append(text);
  return result;
}

Result load_module(Call &call, protocol::cuda::Module *module, const void *image,
                   const JitSettings &settings, bool is_compilers) {
  if (std::strncmp(static_cast<const char *>(image), k_linked.data(), k_linked.size()) != 0 &&
      enter_call("compile_whole_program"))
    return Result::Unknown;
  std::string unpacked;
  std::string_view text;
  LoadResult verdict = read_image(image, unpacked, text);
  std::shared_ptr<ptx::Program> program = std::move(driver().last_linked);
  if (verdict.result == Result::Success && (!program || program->text() != text)) {
    program = std::make_shared<ptx::Program>(std::string(text));
    verdict = parse(*program);
  }
  if (verdict.result == Result::Success && !program->load(uint64_t{1} << call.context().device))
    verdict = {Result::OutOfMemory, ""};
  if (is_compilers &&
      (verdict.result == Result::InvalidPtx || verdict.result == Result::UnsupportedPtxVersion))
    protocol::cuda::gridtest_cuda_unsupported(("this program's PTX: " + verdict.log).c_str());
  GRIDTEST_CUDA_TRY(conclude(settings, program.get(), verdict));
  driver().modules.add(module, {&call.context(), program});
  return Result::Success;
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
  return load_module(call, module, image, read_settings(option_count, options, values),
                     is_fat_image(image));
}

Result cuModuleLoadData(Module *module, const void *image) {
  return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}

Result cuModuleLoad(Module *module, const char *path) {
  return with_file(path,
                   [&](llvm::StringRef bytes) { return cuModuleLoadData(module, bytes.begin()); });
}

Result cuLinkCreate_v2(unsigned option_count, JitOption *options, void **values, LinkState *state) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  if (state == nullptr || (option_count != 0 && (options == nullptr || values == nullptr)))
    return Result::InvalidValue;
  driver().links.add(state, {read_settings(option_count, options, values)});
  return Result::Success;
}

Result cuLinkAddData_v2(LinkState state, JitInput type, void *data, size_t size, const char *,
                        unsigned, JitOption *, void **) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  PendingLink *link = driver().links.find(state);
  if (link == nullptr)
    return Result::InvalidHandle;
  const auto *bytes = static_cast<const char *>(data);
  if (bytes == nullptr || size == 0)
    return Result::InvalidValue;
  if (type == JitInput::FatBinary)
    return llvm::expectedToOptional(shared_logic::read_fat_binaries({bytes, size})) &&
                   is_fat_image(data)
               ? add_to_link(link->output, data)
               : Result::InvalidImage;
  if (type != JitInput::Ptx)
    return gridtest_cuda_unsupported("a link of anything but PTX");
  // Programs often leave the NUL out of the size, and a driver then finds it there.
  if (bytes[size - 1] != '\0' && !environment().is_host_program)
    return Result::InvalidValue;
  return bytes[size - 1] == '\0' ? add_to_link(link->output, bytes)
                                 : add_to_link(link->output, std::string(bytes, size).c_str());
}

Result cuLinkAddFile_v2(LinkState state, JitInput type, const char *path, unsigned option_count,
                        JitOption *options, void **values) {
  return with_file(path, [&](llvm::StringRef bytes) {
    return cuLinkAddData_v2(state, type, const_cast<char *>(bytes.begin()), bytes.size() + 1, path,
                            option_count, options, values);
  });
}

Result cuLinkComplete(LinkState state, void **cubin, size_t *size) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  PendingLink *link = driver().links.find(state);
  if (link == nullptr || link->output.empty())
    return link == nullptr ? Result::InvalidHandle : Result::InvalidValue;
  const auto program = std::make_shared<ptx::Program>(link->output.substr(k_linked.size()));
  LoadResult verdict = parse(*program);
  if (verdict.result == Result::Success && !environment().is_host_program)
    verdict = check_callees(program->module(), link->settings.max_registers);
  GRIDTEST_CUDA_TRY(conclude(link->settings, program.get(), verdict));
  driver().last_linked = program;
  give(size, link->output.size() + 1);
  return give(cubin, link->output.data());
}

Result cuLinkDestroy(LinkState state) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  return driver().links.remove(state) ? Result::Success : Result::InvalidHandle;
}

} // namespace gridtest::protocol::cuda
