// Finds which of AMD's shared variables an access is meant for.
//
// The back end has already made a kernel's variables the members of one struct at a fixed address.
// Before that it turned constant expressions on them into instructions, so the constant at the root
// of an address is exactly the start of a member.
#include "toolchain/plugin/facts.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace gridtest::toolchain {

void find_shared_bounds(const llvm::Instruction &instruction, protocol::Fact &fact) {
  using namespace llvm;
  const Value *root = isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)
                          ? instruction.getOperand(0)
                          : getLoadStorePointerOperand(&instruction);
  while (isa_and_nonnull<GetElementPtrInst, AddrSpaceCastInst>(root))
    root = cast<Instruction>(root)->getOperand(0);
  if (!isa_and_nonnull<Constant>(root))
    return;
  const DataLayout &layout = instruction.getDataLayout();
  APInt offset(layout.getIndexTypeSizeInBits(root->getType()), 0);
  const auto *all =
      dyn_cast<GlobalVariable>(root->stripAndAccumulateConstantOffsets(layout, offset, true));
  if (all == nullptr || !all->getName().starts_with("llvm.amdgcn.") ||
      !all->getValueType()->isStructTy() || !all->getAbsoluteSymbolRange())
    return;
  auto *members = cast<StructType>(all->getValueType());
  const StructLayout &places = *layout.getStructLayout(members);
  const auto *start = find(places.getMemberOffsets(), TypeSize::getFixed(offset.getZExtValue()));
  if (start == places.getMemberOffsets().end())
    return;
  fact.begin = all->getAbsoluteSymbolRange()->getLower().getZExtValue() + *start;
  fact.size =
      layout.getTypeAllocSize(members->getElementType(start - places.getMemberOffsets().begin()));
}

} // namespace gridtest::toolchain
