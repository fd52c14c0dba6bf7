// Parses any text as PTX, and decodes every function of what it accepts.
#include "simulator/ptx/program.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  using namespace gridtest::simulator::ptx;
  std::string text(reinterpret_cast<const char *>(data), size);
  if (text.find(".version") == std::string::npos)
    text = ".version 7.3 .target sm_75 .address_size 64 .entry k(.param .u64 p) {"
           ".reg .b64 %rd<9>; .reg .b32 %r<9>; .reg .b16 %rs<9>; .reg .pred %p<9>;" +
           text + "}";
  Program program(std::move(text));
  if (!program.parse().empty())
    return 0;
  uint64_t bytes = 0;
  for (const Variable &variable : program.module().variables)
    bytes += variable.size;
  if (bytes < 1 << 20)
    program.load(1);
  for (const Function &function : program.module().functions) {
    program.resources(function);
    for (const Mode mode : {Mode::Single, Mode::Warp, Mode::CheckedSingle, Mode::CheckedWarp})
      program.routine(function, mode);
  }
  return 0;
}
