// list-refusals PROCESSOR [LANES]: prints each instruction on stdin that the simulator would
// refuse. The input is PTX, or for an AMD processor the bytes of machine code.
#include "simulator/amdgcn/disassembler.h"
#include "simulator/amdgcn/translation.h"
#include "simulator/ptx/program.h"

#include <iostream>
#include <iterator>

namespace {

using namespace gridtest::simulator;

int list_ptx(std::string text) {
  ptx::Program program(std::move(text));
  std::string error = program.parse();
  if (error.empty() && !program.load(1))
    error = "no room for the variables";
  for (const ptx::Function &function : program.module().functions) {
    if (!function.is_defined || !error.empty())
      continue;
    const ptx::Routine &routine = program.routine(function, ptx::Mode::Warp);
    error = routine.error;
    for (const ptx::Statement *statement : routine.refused)
      std::cout << function.name << '\t' << statement->mnemonic << '\n';
  }
  std::cerr << error;
  return error.empty() ? 0 : 1;
}

int list_amd(const amdgcn::Processor &processor, unsigned lanes, const std::string &code) {
  amdgcn::Disassembler disassembler(processor.name, lanes);
  const amdgcn::Mode mode{0xf0 | (lanes == 32 ? amdgcn::Mode::k_wave32 : 0)};
  for (std::span rest(reinterpret_cast<const uint8_t *>(code.data()), code.size());
       rest.size() >= 4;) {
    const auto decoded = disassembler.decode(rest);
    if (decoded && decoded->text != "s_code_end")
      if (const std::string refusal = translate(decoded->text, processor, mode).refusal;
          !refusal.empty())
        std::cout << refusal << '\t' << decoded->text << '\n';
    rest = rest.subspan(decoded ? decoded->size : 4);
  }
  return 0;
}

} // namespace

int main(int argc, char **argv) {
  const std::vector<std::string_view> words(argv + 1, argv + argc);
  std::string input(std::istreambuf_iterator<char>(std::cin), {});
  if (words.size() == 1 && words[0].starts_with("sm_"))
    return list_ptx(std::move(input));
  if (const auto *processor = words.size() == 2 ? amdgcn::find_processor(words[0]) : nullptr)
    return list_amd(*processor, words[1] == "32" ? 32 : 64, input);
  std::cerr << "Usage: list-refusals sm_NN <PTX, or list-refusals gfxNNN 32|64 <CODE\n";
  return 2;
}
