// Makes line tables say what the simulator's reports need. No instruction changes.
#include "gridtest/protocol/simulator.h"
#include "toolchain/plugin/passes.h"
#include "toolchain/plugin/repairs.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace gridtest::toolchain {
namespace {

llvm::DILocation *with_column(const llvm::DILocation &location, unsigned column) {
  // A line of 0 would have no column.
  return llvm::DILocation::get(location.getContext(), std::max(location.getLine(), 1U), column,
                               location.getScope(), location.getInlinedAt());
}

/// In AMD's machine code, many atomic and volatile accesses look like plain ones.
bool is_ordered(const llvm::Instruction &instruction) {
  return llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) &&
         (instruction.isAtomic() || instruction.isVolatile());
}

/// An update that the target lacks, such as a float's maximum, becomes a plain load and a loop.
bool is_update(const llvm::Instruction &instruction) {
  return llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction);
}

/// The optimiser drops the location of a load that it takes out of a condition. A string also reads
/// and copies its long form while it is short.
bool is_speculative(const llvm::Instruction &instruction) {
  const llvm::DILocation *location = instruction.getDebugLoc();
  if (llvm::isa<llvm::MemTransferInst>(instruction))
    return true;
  return llvm::isa<llvm::LoadInst>(instruction) && !is_ordered(instruction) &&
         (location == nullptr || location->getColumn() == protocol::k_speculative_column ||
          location->getFilename().ends_with("/c++/v1/string"));
}

} // namespace

/// A copy of an object takes its padding and its unwritten members along. The loads that the
/// optimiser makes of one inherit its location.
bool mark_copies(llvm::Module &module) {
  for (llvm::Function &function : module)
    for (llvm::Instruction &instruction : llvm::instructions(function))
      if (const llvm::DILocation *own = instruction.getDebugLoc();
          own != nullptr && llvm::isa<llvm::MemTransferInst>(instruction))
        instruction.setDebugLoc(with_column(*own, protocol::k_speculative_column));
  return false;
}

bool annotate_line_tables(llvm::Module &module) {
  const bool is_nvptx = module.getTargetTriple().isNVPTX();
  for (llvm::Function &function : module) {
    llvm::DILocation *last = nullptr;
    for (llvm::Instruction &instruction : llvm::instructions(function)) {
      const bool speculates = is_speculative(instruction);
      // PTX has no inlined frames, so code from a library's header takes the line that called it.
      if (llvm::DILocation *own = instruction.getDebugLoc())
        instruction.setDebugLoc(last = is_nvptx ? in_users_code(own) : own);
      if (last != nullptr && speculates)
        instruction.setDebugLoc(with_column(*last, protocol::k_speculative_column));
      else if (last != nullptr &&
               (is_update(instruction) || (!is_nvptx && is_ordered(instruction))))
        instruction.setDebugLoc(with_column(*last, protocol::k_ordered_column));
    }
  }
  return false;
}

} // namespace gridtest::toolchain
