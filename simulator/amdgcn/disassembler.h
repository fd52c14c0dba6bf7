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
  struct Decoded {
    std::string text;
    unsigned size;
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
