// Makes atomics mean on a GPU what they mean in C++.
#include "toolchain/plugin/passes.h"
#include "toolchain/plugin/repairs.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace gridtest::toolchain {
namespace {

using namespace llvm;

/// On both targets.
constexpr unsigned k_stack_address_space = 5;

constexpr char k_relaxed_mark[] = "gridtest.relaxed";

SmallVector<Instruction *> atomic_accesses(Module &module) {
  SmallVector<Instruction *> accesses;
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (instruction.isAtomic() && !isa<FenceInst>(instruction))
        accesses.push_back(&instruction);
  return accesses;
}

Value *address_of(Instruction &access) { return access.getOperand(isa<StoreInst>(access) ? 1 : 0); }

bool is_on_stack(const Value *object) {
  return isa<AllocaInst>(object) ||
         object->getType()->getPointerAddressSpace() == k_stack_address_space;
}

bool may_be_on_stack(const Value *object) {
  return is_on_stack(object) ||
         (!isa<Constant>(object) && object->getType()->getPointerAddressSpace() == 0);
}

/// No other thread can reach a stack, so a plain access does as well there.
void make_plain(Instruction &access) {
  if (auto *update = dyn_cast<AtomicRMWInst>(&access))
    lowerAtomicRMWInst(update);
  else if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(&access))
    lowerAtomicCmpXchgInst(exchange);
  else if (auto *load = dyn_cast<LoadInst>(&access))
    load->setAtomic(AtomicOrdering::NotAtomic);
  else
    cast<StoreInst>(access).setAtomic(AtomicOrdering::NotAtomic);
}

void branch_on_stack(Instruction &access) {
  IRBuilder<> builder(&access);
  Instruction *on_stack = nullptr, *elsewhere = nullptr;
  SplitBlockAndInsertIfThenElse(
      builder.CreateIntrinsic(Intrinsic::nvvm_isspacep_local, {address_of(access)}),
      access.getIterator(), &on_stack, &elsewhere);
  Instruction *plain = access.clone();
  plain->insertBefore(on_stack->getIterator());
  if (!access.getType()->isVoidTy()) {
    builder.SetInsertPoint(&access);
    PHINode *result = builder.CreatePHI(access.getType(), 2);
    access.replaceAllUsesWith(result);
    result->addIncoming(plain, on_stack->getParent());
    result->addIncoming(&access, elsewhere->getParent());
  }
  access.moveBefore(elsewhere->getIterator());
  make_plain(*plain);
}

} // namespace

/// CUDA's atomic functions are relaxed, but the builtins of which clang's headers make them are
/// sequentially consistent. That would hide a missing fence, from a GPU as from the checkers.
bool mark_cuda_atomics(Module &module) {
  static const Regex k_name("^(_ZL[0-9]+)?__(d|f|i|ill|ll|u|ull|us)Atomic[A-Z]");
  // Those of vocabulary/atomics.h. For this target clang ignores the scope that they ask for.
  static const Regex k_block_name("^_Z[0-9]+atomic[A-Za-z]+_blockI");
  if (!module.getTargetTriple().isNVPTX())
    return false;
  for (Instruction *access : atomic_accesses(module))
    if (k_name.match(access->getFunction()->getName()))
      access->setMetadata(k_relaxed_mark, MDNode::get(module.getContext(), {}));
    else if (k_block_name.match(access->getFunction()->getName()))
      setAtomicSyncScopeID(access, module.getContext().getOrInsertSyncScopeID("block"));
  return true;
}

/// Only after optimising, since code expects that a compiler moves nothing across them.
bool relax_cuda_atomics(Module &module) {
  for (Instruction *access : atomic_accesses(module)) {
    if (!access->hasMetadata(k_relaxed_mark))
      continue;
    if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(access)) {
      exchange->setSuccessOrdering(AtomicOrdering::Monotonic);
      exchange->setFailureOrdering(AtomicOrdering::Monotonic);
    } else if (auto *update = dyn_cast<AtomicRMWInst>(access)) {
      update->setOrdering(AtomicOrdering::Monotonic);
    }
  }
  return true;
}

/// AMD's back end branches by itself, unless it is promised, as HIP's builtins do, that there is
/// no need.
bool allow_stack_atomics(Module &module) {
  for (Instruction *access : atomic_accesses(module)) {
    const bool is_wide = isa<AtomicRMWInst, AtomicCmpXchgInst>(access) &&
                         module.getDataLayout().getTypeSizeInBits(
                             access->getOperand(access->getNumOperands() - 1)->getType()) > 32;
    if (module.getTargetTriple().isAMDGCN() && is_wide &&
        access->hasMetadata(LLVMContext::MD_noalias_addrspace))
      note_repair(Repair::StackAtomic, *access);
    access->setMetadata(LLVMContext::MD_noalias_addrspace, nullptr);
  }
  return true;
}

/// PTX defines atomic accesses only to global and shared memory.
bool keep_atomics_off_the_stack(Module &module) {
  if (!module.getTargetTriple().isNVPTX())
    return false;
  for (Instruction *access : atomic_accesses(module)) {
    const unsigned space = address_of(*access)->getType()->getPointerAddressSpace();
    SmallVector<const Value *> objects;
    getUnderlyingObjects(address_of(*access), objects);
    if ((space != 0 && space != k_stack_address_space) || none_of(objects, may_be_on_stack))
      continue;
    note_repair(Repair::StackAtomic, *access);
    if (space == k_stack_address_space || all_of(objects, is_on_stack))
      make_plain(*access);
    else
      branch_on_stack(*access);
  }
  return true;
}

/// NVPTX's back end orders loads, stores and compare-exchanges, but no other update.
bool fence_atomic_updates(Module &module) {
  if (!module.getTargetTriple().isNVPTX())
    return false;
  for (Instruction *access : atomic_accesses(module)) {
    auto *update = dyn_cast<AtomicRMWInst>(access);
    if (!update || !isStrongerThanMonotonic(update->getOrdering()) ||
        update->getSyncScopeID() == SyncScope::SingleThread)
      continue;
    note_repair(Repair::AtomicOrder, *update);
    const AtomicOrdering order = update->getOrdering();
    update->setOrdering(AtomicOrdering::Monotonic);
    IRBuilder<> builder(update);
    if (isReleaseOrStronger(order))
      builder.CreateFence(
          order == AtomicOrdering::SequentiallyConsistent ? order : AtomicOrdering::AcquireRelease,
          update->getSyncScopeID());
    builder.SetInsertPoint(update->getParent(), std::next(update->getIterator()));
    builder.SetCurrentDebugLocation(update->getDebugLoc());
    if (isAcquireOrStronger(order))
      builder.CreateFence(AtomicOrdering::AcquireRelease, update->getSyncScopeID());
  }
  return true;
}

} // namespace gridtest::toolchain
