#include "simulator/amdgcn/update_loops.h"

#include "simulator/amdgcn/statement.h"

#include <algorithm>

namespace gridtest::simulator::amdgcn {
namespace {

/// Enough for a loop that is not optimised.
constexpr unsigned k_longest_lead_in = 200;

bool has_any(std::string_view mnemonic, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts,
                             [&](auto part) { return mnemonic.find(part) != mnemonic.npos; });
}

/// 0 unless the access is of one or two words.
unsigned words_of(std::string_view mnemonic) {
  if (mnemonic.ends_with("x2") || mnemonic.ends_with("_b64"))
    return 2;
  return mnemonic.ends_with("dword") || mnemonic.ends_with("_b32") || mnemonic.ends_with("swap");
}

} // namespace

bool begins_update_loop(const CodeObject &object, Disassembler &disassembler, u64 pc) {
  unsigned loaded_words = 0;
  for (unsigned count = 0;
       count < k_longest_lead_in && pc - object.code_offset < object.code.size(); ++count) {
    const auto decoded = disassembler.decode(object.code.subspan(pc - object.code_offset));
    if (!decoded)
      return false;
    const Statement statement(decoded->text);
    const std::string_view name = statement.mnemonic;
    pc += decoded->size;
    if (count == 0)
      loaded_words = decoded->loads && !decoded->stores ? words_of(name) : 0;
    else if (has_any(name, {"global_", "flat_", "ds_"}) &&
             !has_any(name, {"permute", "swizzle", "_inv", "_wb"}))
      return has_any(name, {"cmpswap", "cmpst"}) && words_of(name) == loaded_words;
    else if (name == "s_branch")
      pc += int64_t{4} * static_cast<int16_t>(parse_integer(statement.operands[0]).value_or(0));
    if (loaded_words == 0 || has_any(name, {"s_endpgm", "s_setpc", "s_swappc", "s_barrier"}))
      return false;
  }
  return false;
}

} // namespace gridtest::simulator::amdgcn
