// Leaves unnamed bytes after AMD's arrays and objects.
//
// A code object lays its globals side by side, so an overrun of one is a valid access to the next.
// The simulator faults on writable bytes that belong to no symbol. Each PTX global is an allocation
// of its own, and needs none of this.
#include "toolchain/plugin/passes.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace gridtest::toolchain {

bool add_gaps_after_globals(llvm::Module &module) {
  constexpr unsigned k_gap_bytes = 256;
  if (!module.getTargetTriple().isAMDGCN())
    return false;
  llvm::SmallVector<llvm::GlobalValue *> gaps;
  for (llvm::GlobalVariable &global : llvm::make_early_inc_range(module.globals())) {
    if (global.isDeclaration() || global.isConstant() || global.hasSection() ||
        global.hasAppendingLinkage() || global.getAddressSpace() != k_global_address_space ||
        !global.getValueType()->isAggregateType())
      continue;
    // Globals of zeros and the others go to separate sections, and the gap must follow its own.
    const llvm::Constant *value = global.getInitializer();
    const bool is_zeroed = value->isNullValue() || llvm::isa<llvm::UndefValue>(value);
    const std::vector<uint8_t> bytes(k_gap_bytes, is_zeroed ? 0 : 0xff);
    llvm::Constant *filling = llvm::ConstantDataArray::get(module.getContext(), bytes);
    auto *gap = new llvm::GlobalVariable(filling->getType(), /*isConstant=*/false,
                                         llvm::GlobalValue::PrivateLinkage, filling, "gap",
                                         llvm::GlobalValue::NotThreadLocal, k_global_address_space);
    gap->setAlignment(llvm::Align(1));
    module.insertGlobalVariable(std::next(global.getIterator()), gap);
    gaps.push_back(gap);
  }
  llvm::appendToUsed(module, gaps);
  return !gaps.empty();
}

} // namespace gridtest::toolchain
