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
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/raw_ostream.h>

namespace gridtest::simulator::amdgcn {
namespace {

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
  llvm::MCInst instruction;
  uint64_t size = 0;
  if (parts_->decoder->getInstruction(instruction, size, {bytes.data(), bytes.size()}, 0,
                                      llvm::nulls()) != llvm::MCDisassembler::Success)
    return std::nullopt;
  std::string text;
  llvm::raw_string_ostream stream(text);
  parts_->printer->printInst(&instruction, 0, "", *parts_->subtarget, stream);
  return Decoded{llvm::StringRef(text).trim().str(), static_cast<unsigned>(size)};
}

} // namespace gridtest::simulator::amdgcn
