#include "loader/backends/jit.h"

#include "gridtest/protocol/test_records.h"
#include "loader/support/error.h"
#include "loader/support/files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

namespace gridtest::loader {
namespace {

using llvm::StringRef;

constexpr uint32_t k_most_registers = 255;

/// A multiprocessor has 64 K registers, handed out in eights to four warps at a time.
uint32_t registers_for(uint64_t threads) {
  const uint64_t resident = llvm::alignTo(std::clamp<uint64_t>(threads, 1, 2048), 128);
  return std::min<uint64_t>(65536 / resident / 8 * 8, k_most_registers);
}

uint32_t registers_for(const Kernel &kernel) {
  return registers_for(uint64_t{kernel.max_threads} * std::max(kernel.min_blocks, 1U));
}

/// A kernel's bound overrides the cap. Where the cap is the lower, a test can do without its bound.
std::string without_looser_bounds(const Image &image, uint32_t cap) {
  std::string text;
  for (const Kernel &kernel : image.kernels()) {
    if (kernel.max_threads == 0 || registers_for(kernel) <= cap ||
        !StringRef(kernel.name).starts_with(protocol::k_test_kernel_prefix))
      continue;
    if (text.empty())
      text = image.bytes();
    std::fill_n(text.begin() + (kernel.directives.begin() - image.bytes().begin()),
                kernel.directives.size(), ' ');
  }
  return text;
}

std::string find_toolkit_program(StringRef name) {
  const StringRef named = getenv("CUDA_PATH");
  const std::string folder = (named.empty() ? "/usr/local/cuda" : named).str() + "/bin";
  llvm::ErrorOr<std::string> found = llvm::sys::findProgramByName(name, {folder});
  if (!found && named.empty())
    found = llvm::sys::findProgramByName(name);
  return found ? *found : "";
}

llvm::Expected<std::string> output_of(const std::vector<std::string> &command) {
  const std::string path = temporary_path() + ".txt";
  const llvm::FileRemover remover(path);
  const int status =
      llvm::sys::ExecuteAndWait(command[0], llvm::to_vector_of<StringRef>(command), std::nullopt,
                                {StringRef(), StringRef(path), StringRef(path)});
  const auto file = llvm::MemoryBuffer::getFile(path);
  const StringRef text = file ? (*file)->getBuffer() : "";
  if (status != 0)
    return fail(command[0] + " failed: " + text.trim().take_back(500));
  return text.str();
}

/// Both programs name a kernel in quotes on one line, and give its figures on a later one.
llvm::StringMap<CompiledFigures> read_figures(StringRef log) {
  const auto number_before = [](StringRef line, StringRef unit, uint32_t &number) {
    if (line.contains(unit))
      line.split(unit).first.rsplit(' ').second.getAsInteger(10, number);
  };
  llvm::StringMap<CompiledFigures> figures;
  CompiledFigures *kernel = nullptr;
  for (const StringRef line : llvm::split(log, '\n')) {
    if (line.contains("entry function '") || line.contains("properties for '"))
      kernel = &figures[line.split('\'').second.split('\'').first];
    if (!kernel || !line.contains(" registers"))
      continue;
    number_before(line, " registers", kernel->registers);
    number_before(line, " stack, ", kernel->stack_bytes);
    number_before(line, " bytes cumulative stack", kernel->stack_bytes);
  }
  return figures;
}

} // namespace

JitInput jit_input(const Image &image, const JitRequest &request) {
  // Indirect calls give a kernel the registers of its hungriest callee, which can leave it unable
  // to run a large block.
  uint32_t cap =
      request.max_registers ? request.max_registers : registers_for(request.largest_block);
  JitInput input{.is_relocatable = request.is_relocatable};
  if (request.max_registers)
    input.changed_text = without_looser_bounds(image, cap);
  // A function that is compiled apart must fit within the bound of every kernel that may call it.
  for (const Kernel &kernel : image.kernels())
    if (request.is_relocatable && kernel.max_threads != 0)
      cap = std::min(cap, registers_for(kernel));
  input.max_registers = cap < k_most_registers ? cap : 0;
  return input;
}

llvm::Expected<llvm::StringMap<CompiledFigures>>
ask_ptxas(const Image &image, const JitInput &input, const std::string &processor) {
  const std::string ptxas = find_toolkit_program("ptxas"), nvlink = find_toolkit_program("nvlink");
  if (ptxas.empty() || (input.is_relocatable && nvlink.empty()))
    return llvm::StringMap<CompiledFigures>();
  const std::string stem = temporary_path(), arch = "-arch=" + processor;
  const std::string source = stem + ".ptx", object = stem + ".o", cubin = stem + ".cubin";
  const llvm::FileRemover removers[] = {llvm::FileRemover(source), llvm::FileRemover(object),
                                        llvm::FileRemover(cubin)};
  GRIDTEST_TRY(write_file_atomically(source, input.text(image)));
  std::vector<std::string> command = {ptxas,  arch, input.is_relocatable ? "-c" : "-v",
                                      source, "-o", object};
  if (input.max_registers)
    command.push_back("-maxrregcount=" + std::to_string(input.max_registers));
  std::string log;
  GRIDTEST_TRY(output_of(command).moveInto(log));
  if (input.is_relocatable)
    GRIDTEST_TRY(output_of({nvlink, arch, "-v", object, "-o", cubin}).moveInto(log));
  return read_figures(log);
}

} // namespace gridtest::loader
