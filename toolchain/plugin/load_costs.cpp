// Spares a real driver work that the program does not need: compiling on NVIDIA, scratch on AMD.
#include "gridtest/protocol/test_records.h"
#include "toolchain/plugin/passes.h"
#include "toolchain/plugin/repairs.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace gridtest::toolchain {
namespace {

using namespace llvm;

/// Written once, before every read, so that a register holds just what the memory would.
bool is_written_once(const AllocaInst &variable, const DominatorTree &dominators) {
  if (!isAllocaPromotable(&variable) || count_if(variable.users(), IsaPred<StoreInst>) != 1)
    return false;
  const auto *store = cast<Instruction>(*find_if(variable.users(), IsaPred<StoreInst>));
  return all_of(variable.users(), [&](const User *user) {
    return user == store || dominators.dominates(store, cast<Instruction>(user));
  });
}

/// Collects the stores to an object and the addresses of its members. False if there is more.
bool collect_writes(Instruction &address, SmallVectorImpl<Instruction *> &writes) {
  for (User *user : address.users()) {
    const auto *store = dyn_cast<StoreInst>(user);
    const auto *member = dyn_cast<GetElementPtrInst>(user);
    if (store ? !store->isSimple() || store->getValueOperand() == &address
              : !member || !collect_writes(*cast<Instruction>(user), writes))
      return false;
    writes.push_back(cast<Instruction>(user));
  }
  return true;
}

/// Each check leaves a token and two objects of the library, which mostly nothing reads.
void drop_leftovers_of_checks(Function &body) {
  DominatorTree dominators(body);
  SmallVector<AllocaInst *> promoted, objects;
  for (Instruction &instruction : body.getEntryBlock()) {
    auto *variable = dyn_cast<AllocaInst>(&instruction);
    const auto *type = variable ? dyn_cast<StructType>(variable->getAllocatedType()) : nullptr;
    if (type && type->hasName() && type->getName().starts_with("struct.testing::internal::"))
      objects.push_back(variable);
    else if (variable && is_written_once(*variable, dominators))
      promoted.push_back(variable);
  }
  PromoteMemToReg(promoted, dominators);
  for (AllocaInst *object : objects) {
    SmallVector<Instruction *> writes;
    if (!collect_writes(*object, writes))
      continue;
    writes.push_back(object);
    for (Instruction *write : writes)
      write->eraseFromParent();
  }
  for (BasicBlock &block : make_early_inc_range(drop_begin(body)))
    if (const auto *jump = dyn_cast<BranchInst>(&block.front()); jump && jump->isUnconditional())
      TryToSimplifyUncondBranchFromEmptyBlock(&block);
  for (BasicBlock &block : body)
    ConstantFoldTerminator(&block, /*DeleteDeadConditions=*/true);
  for (BasicBlock &block : make_early_inc_range(body))
    MergeBlockIntoPredecessor(&block);
}

} // namespace

/// NVIDIA's compiler pays for every function, block and stack access. In an unoptimised test half
/// of those come from the macros and not from the user's code.
bool trim_unoptimised_tests(Module &module) {
  if (!module.getTargetTriple().isNVPTX())
    return false;
  SmallVector<Function *> bodies;
  for (Function &function : module)
    if (function.hasOptNone() && function.hasLocalLinkage() &&
        function.getName().split('.').first.ends_with("8TestBodyEv"))
      bodies.push_back(&function);
  for (Function *body : bodies) {
    drop_leftovers_of_checks(*body);
    auto *call = body->hasOneUse() ? dyn_cast<CallBase>(body->user_back()) : nullptr;
    if (!call || call->getCalledFunction() != body ||
        !call->getFunction()->getName().starts_with(protocol::k_test_kernel_prefix))
      continue;
    if (InlineFunctionInfo info; InlineFunction(*call, info, /*MergeAttributes=*/true, nullptr,
                                                /*InsertLifetime=*/false)
                                     .isSuccess())
      body->eraseFromParent();
  }
  return !bodies.empty();
}

/// AMD's back end asks for a dynamic stack unless every callee is known not to recurse, and the
/// optimiser cannot tell that of a function that uses most intrinsics.
bool mark_functions_without_recursion(Module &module) {
  if (!module.getTargetTriple().isAMDGCN())
    return false;
  CallGraph graph(module);
  const auto may_lead_back = [](const Instruction &instruction) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    const Function *callee = call ? call->getCalledFunction() : nullptr;
    return call && !call->isInlineAsm() &&
           (!callee || (!callee->isIntrinsic() && !callee->doesNotRecurse()));
  };
  // Callees come first.
  for (auto group = scc_begin(&graph); !group.isAtEnd(); ++group) {
    Function *function = group->front()->getFunction();
    if (function && !function->isDeclaration() && !group.hasCycle() &&
        none_of(instructions(*function), may_lead_back))
      function->setDoesNotRecurse();
  }
  return true;
}

} // namespace gridtest::toolchain
