// Makes ordinary C and C++ in one source file into code that the GPU back ends can take.
#include "toolchain/plugin/ir.h"
#include "toolchain/plugin/passes.h"
#include "toolchain/plugin/repairs.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace gridtest::toolchain {

using namespace llvm;

/// See startup/replaceable.h.
bool weaken_replaceable_names(Module &module) {
  if (!take_mark(module, "__gridtest_is_replaceable"))
    return false;
  for (GlobalObject &symbol : module.global_objects())
    if (symbol.hasExternalLinkage() && !symbol.isDeclaration() &&
        !symbol.getName().starts_with("__gridtest_") && !symbol.getName().starts_with("_Z"))
      symbol.setLinkage(GlobalValue::WeakAnyLinkage);
  return true;
}

/// Clang itself refuses these for NVPTX. For AMDGPU it makes bitcode that crashes the linker.
bool refuse_thread_locals(Module &module) {
  for (const GlobalVariable &variable : module.globals())
    if (variable.isThreadLocal())
      module.getContext().emitError("a GPU has no thread-local storage, which '" +
                                    demangle(variable.getName()) + "' needs");
  return false;
}

/// For a dynamically initialised inline variable or template member, clang's AMDGPU entry points
/// at the variable in the wrong address space, and the bitcode cannot be read back.
bool repair_constructor_lists(Module &module) {
  rewrite_constructor_lists(module, [&](MutableArrayRef<Constant *> entry) {
    Type *wanted = PointerType::getUnqual(module.getContext());
    if (auto *variable = dyn_cast<GlobalValue>(entry[2]); variable && variable->getType() != wanted)
      note_repair(Repair::InlineVariable, *variable);
    entry[2] = ConstantExpr::getPointerBitCastOrAddrSpaceCast(entry[2], wanted);
  });
  return true;
}

/// `__cxa_guard_acquire` blocks the losers while the winner initialises a local static. Lanes in
/// lockstep would then wait for a winner that cannot run. So the losers only try, and everyone
/// waits after the initialiser, in a convergent call that the optimiser must keep behind it.
bool split_static_guards(Module &module) {
  Function *acquire = module.getFunction("__cxa_guard_acquire");
  if (!acquire || !acquire->isDeclaration())
    return false;
  FunctionCallee attempt =
      module.getOrInsertFunction("__gridtest_guard_try", acquire->getFunctionType());
  FunctionCallee wait = module.getOrInsertFunction(
      "__gridtest_guard_wait", Type::getVoidTy(module.getContext()), acquire->getArg(0)->getType());

  for (User *user : make_early_inc_range(acquire->users())) {
    auto *call = dyn_cast<CallInst>(user);
    auto *branch = call ? dyn_cast<BranchInst>(call->getParent()->getTerminator()) : nullptr;
    if (!branch || !branch->isConditional())
      continue;
    // The block before the attempt tests the guard's byte and skips all this when it is set.
    BasicBlock *quick_test = call->getParent()->getSinglePredecessor();
    BasicBlock *done = branch->getSuccessor(1);
    SmallVector<BasicBlock *, 2> slow_paths;
    for (BasicBlock *from : predecessors(done))
      if (from != quick_test)
        slow_paths.push_back(from);
    IRBuilder<> builder(SplitBlockPredecessors(done, slow_paths, ".wait")->getTerminator());
    builder.SetCurrentDebugLocation(location_for_call(*call));
    if (module.getTargetTriple().isAMDGCN())
      note_repair(Repair::LocalStatic, *call);
    builder.CreateCall(wait, call->getArgOperand(0))->setConvergent();
    call->setCalledFunction(attempt);
  }
  return true;
}

/// Neither target has addresses for labels, and AMD's back end drops the jump without a word. Each
/// label gets a number instead, and the jump becomes a switch.
bool expand_computed_gotos(Module &module) {
  IRBuilder<> builder(module.getContext());
  bool changed = false;
  for (Function &function : module) {
    DenseMap<BasicBlock *, ConstantInt *> numbers;
    for (BasicBlock &label : function) {
      if (BlockAddress *address = BlockAddress::lookup(&label)) {
        ConstantInt *number = builder.getInt64(numbers.size() + 1);
        numbers[&label] = number;
        address->replaceAllUsesWith(ConstantExpr::getIntToPtr(number, address->getType()));
        address->destroyConstant();
        changed = true;
      }
    }
    for (BasicBlock &block : make_early_inc_range(function)) {
      auto *jump = dyn_cast<IndirectBrInst>(block.getTerminator());
      if (!jump)
        continue;
      // Clang leads every `goto *` of a function to one jump, which has no line.
      for (BasicBlock *from : predecessors(&block))
        note_repair(Repair::ComputedGoto, *from->getTerminator());
      BasicBlock *nowhere = BasicBlock::Create(module.getContext(), "", &function);
      builder.SetInsertPoint(nowhere);
      builder.SetCurrentDebugLocation(location_for_call(*jump));
      builder.CreateUnreachable();
      builder.SetInsertPoint(jump);
      SwitchInst *choice = builder.CreateSwitch(
          builder.CreatePtrToInt(jump->getAddress(), builder.getInt64Ty()), nowhere);
      for (BasicBlock *label : jump->successors()) {
        ConstantInt *number = numbers.lookup(label);
        if (number && choice->findCaseValue(number) == choice->case_default())
          choice->addCase(number, label);
        else
          label->removePredecessor(&block, /*KeepOneInputPHIs=*/true);
      }
      jump->eraseFromParent();
      changed = true;
    }
  }
  return changed;
}

} // namespace gridtest::toolchain
