// Makes line tables say what the simulator's reports need. No instruction changes.
#include "gridtest/protocol/simulator.h"
#include "toolchain/plugin/passes.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace gridtest::toolchain {
namespace {

/// PTX has no inlined frames, so code from a library's header takes the line that called it.
llvm::DILocation *in_users_code(llvm::DILocation *location) {
  for (llvm::DILocation *outer = location; outer != nullptr; outer = outer->getInlinedAt())
    if (!protocol::is_library_file(outer->getFilename().str().c_str()))
      return outer;
  return location;
}

/// In AMD's machine code, many atomic and volatile accesses look like plain ones.
llvm::DILocation *marked_if_ordered(const llvm::Instruction &instruction,
                                    llvm::DILocation *location) {
  if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) ||
      !(instruction.isAtomic() || instruction.isVolatile()))
    return location;
  // A line of 0 would have no column.
  return llvm::DILocation::get(instruction.getContext(), std::max(location->getLine(), 1U),
                               protocol::k_ordered_column, location->getScope(),
                               location->getInlinedAt());
}

} // namespace

bool annotate_line_tables(llvm::Module &module) {
  const bool is_nvptx = module.getTargetTriple().isNVPTX();
  for (llvm::Function &function : module)
    for (llvm::Instruction &instruction : llvm::instructions(function))
      if (llvm::DILocation *location = instruction.getDebugLoc())
        instruction.setDebugLoc(is_nvptx ? in_users_code(location)
                                         : marked_if_ordered(instruction, location));
  return false;
}

} // namespace gridtest::toolchain
