// Sets up the pieces of LLVM's MC layer that decoding and printing need.
#include "simulator/amdgcn/disassembler.h"

#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace gridtest::simulator::amdgcn {
namespace {

struct RegisterFields {
  uint64_t encoding; ///< The first word's top six bits.
  uint64_t masks[4];
};

constexpr uint64_t field_at(unsigned first, unsigned bits = 8) {
  return ((uint64_t{1} << bits) - 1) << first;
}

constexpr RegisterFields k_register_fields[] = {
    {0b110110, {field_at(32), field_at(40), field_at(48), field_at(56)}}, // LDS
    {0b110111, {field_at(32), field_at(40), field_at(56)}},               // Flat
    {0b110010, {field_at(9), field_at(41)}},                              // Dual
    {0b110100, {field_at(41, 9), field_at(50, 9)}},                       // VOP3 of gfx9
    {0b110101, {field_at(41, 9), field_at(50, 9)}},                       // VOP3
};

/// Of an SDWA instruction. LLVM decodes these values, and crashes when it prints them.
bool has_reserved_selector(uint64_t words) {
  const auto is_full = [&](uint64_t mask) { return (words & mask) == mask; };
  const bool compares = (words >> 25 & 127) == 0b0111110;
  return is_full(field_at(48, 3)) || is_full(field_at(56, 3)) ||
         (!compares && (is_full(field_at(40, 3)) || is_full(field_at(43, 2))));
}

const llvm::Target &find_target(const llvm::Triple &triple) {
  static const llvm::Target *target = [&] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
    std::string error;
    return llvm::TargetRegistry::lookupTarget(triple, error);
  }();
  return *target;
}

} // namespace

struct Disassembler::Parts {
  Parts(std::string_view processor, unsigned lanes)
      : subtarget(target.createMCSubtargetInfo(
            triple, processor, lanes == 32 ? "+wavefrontsize32" : "+wavefrontsize64")) {}

  std::optional<Decoded> decode(std::span<const uint8_t> bytes) const {
    llvm::MCInst instruction;
    uint64_t size = 0;
    if (decoder->getInstruction(instruction, size, {bytes.data(), bytes.size()}, 0,
                                llvm::nulls()) != llvm::MCDisassembler::Success)
      return std::nullopt;
    if (instructions->getName(instruction.getOpcode()).contains("_sdwa") &&
        has_reserved_selector(llvm::support::endian::read64le(bytes.data())))
      return std::nullopt;
    std::string text;
    llvm::raw_string_ostream stream(text);
    printer->printInst(&instruction, 0, "", *subtarget, stream);
    const llvm::MCInstrDesc &facts = instructions->get(instruction.getOpcode());
    return Decoded{llvm::StringRef(text).trim().str(),
                   static_cast<unsigned>(size),
                   facts.getNumDefs(),
                   facts.mayLoad(),
                   facts.mayStore(),
                   facts.isBranch() && !facts.isIndirectBranch(),
                   !facts.isBarrier() && !facts.isCall() && !facts.isReturn()};
  }

  /// Hardware ignores a register field that an instruction has no use for, but LLVM wants zeros
  /// there. A field is of that kind if it takes zero and not another valid register.
  std::optional<Decoded> decode_without_unused_fields(std::span<const uint8_t> bytes) const {
    std::array<uint8_t, k_longest> copy{};
    std::memcpy(copy.data(), bytes.data(), std::min(bytes.size(), copy.size()));
    const uint64_t original = llvm::support::endian::read64le(copy.data());
    const auto decode_as = [&](uint64_t first_words) {
      llvm::support::endian::write64le(copy.data(), first_words);
      return decode(std::span(copy).first(std::min(bytes.size(), copy.size())));
    };
    const auto *encoding =
        std::ranges::find(k_register_fields, original >> 26 & 63, &RegisterFields::encoding);
    for (unsigned subset = 1; encoding != std::end(k_register_fields) && subset < 16; ++subset) {
      std::vector<uint64_t> masks;
      uint64_t cleared = original;
      for (unsigned index = 0; index < 4; ++index)
        if ((subset >> index & 1) != 0)
          cleared &= ~masks.emplace_back(encoding->masks[index]);
      if (std::optional<Decoded> decoded = decode_as(cleared))
        if (std::ranges::none_of(masks, [&](uint64_t mask) {
              return decode_as(cleared | (mask & -mask) * 2).has_value();
            }))
          return decoded;
    }
    return std::nullopt;
  }

  llvm::Triple triple{"amdgcn-amd-amdhsa"};
  const llvm::Target &target = find_target(triple);
  llvm::MCTargetOptions options;
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget;
  std::unique_ptr<llvm::MCRegisterInfo> registers{target.createMCRegInfo(triple)};
  std::unique_ptr<llvm::MCAsmInfo> syntax{target.createMCAsmInfo(*registers, triple, options)};
  std::unique_ptr<llvm::MCInstrInfo> instructions{target.createMCInstrInfo()};
  llvm::MCContext context{triple, syntax.get(), registers.get(), subtarget.get()};
  std::unique_ptr<llvm::MCDisassembler> decoder{target.createMCDisassembler(*subtarget, context)};
  std::unique_ptr<llvm::MCInstPrinter> printer{
      target.createMCInstPrinter(triple, 0, *syntax, *instructions, *registers)};
};

Disassembler::Disassembler(std::string_view processor, unsigned lanes)
    : parts_(std::make_unique<Parts>(processor, lanes)) {}

Disassembler::~Disassembler() = default;

std::optional<Disassembler::Decoded> Disassembler::decode(std::span<const uint8_t> bytes) {
  std::optional<Decoded> decoded = parts_->decode(bytes);
  return decoded || bytes.size() < 8 ? decoded : parts_->decode_without_unused_fields(bytes);
}

} // namespace gridtest::simulator::amdgcn
