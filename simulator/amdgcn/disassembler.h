// Machine code to assembly text, through LLVM's MC layer.
//
// The interpreter reads the text rather than the `MCInst`, whose operand layout is private to LLVM.
// In the text every modifier has a name, so none can be overlooked.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gridtest::simulator::amdgcn {

class Disassembler {
public:
  static constexpr unsigned k_longest = 20; ///< In bytes.

  struct Decoded {
    std::string text;
    unsigned size;
    unsigned results; ///< How many of the first operands it writes.
    bool loads, stores;
    bool may_branch;    ///< To a place that its first operand gives, relative to its end.
    bool falls_through; ///< To the next instruction, with the registers as it left them.
  };

  Disassembler(std::string_view processor, unsigned lanes);
  ~Disassembler();

  /// The instruction with which `bytes` start, if they start with one.
  std::optional<Decoded> decode(std::span<const uint8_t> bytes);

private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

} // namespace gridtest::simulator::amdgcn
