// Finds the volatile loads by which a thread waits for another, which the checkers take for atomic.
//
// A loop *waits* if a value from an atomic or volatile read decides whether it goes on. Every
// volatile load in it polls. So does one elsewhere in the function that reads the same object and
// decides a branch, because the optimiser moves a loop's first test in front of it.
//
// The load that a compare-exchange then checks is only a guess, so it polls too, even if plain.
#include "toolchain/plugin/facts.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace gridtest::toolchain {
namespace {

using namespace llvm;

/// A flag is tested soon after it is read, so a value is followed only this far.
constexpr size_t k_most_followed = 200;

bool is_volatile_read(const Instruction &instruction) {
  if (const auto *call = dyn_cast<CallInst>(&instruction))
    return call->isInlineAsm() && call->mayHaveSideEffects() && !call->getType()->isVoidTy();
  return isa<LoadInst>(instruction) && instruction.isVolatile() &&
         !isa<AllocaInst>(getUnderlyingObject(instruction.getOperand(0)));
}

/// Code that is not optimised passes a value on through locals, arguments and results.
void follow(const Use &use, SetVector<const Value *> &reached) {
  const auto *user = dyn_cast<Instruction>(use.getUser());
  if (const auto *store = dyn_cast_or_null<StoreInst>(user)) {
    const Value *local = getUnderlyingObject(store->getPointerOperand());
    if (use.getOperandNo() == 0 && isa<AllocaInst>(local))
      reached.insert(local);
  } else if (isa_and_nonnull<ReturnInst>(user)) {
    for (const User *caller : user->getFunction()->users())
      if (isa<CallBase>(caller))
        reached.insert(caller);
  } else if (user != nullptr) {
    reached.insert(user);
  }
}

/// Code that is not optimised loads the address again for each use, so it is not compared there.
bool is_checked_by_exchange(const LoadInst &load) {
  SetVector<const Value *> reached;
  reached.insert(&load);
  for (size_t next = 0; next < std::min<size_t>(reached.size(), k_most_followed); ++next)
    for (const Use &use : reached[next]->uses()) {
      const User *user = use.getUser();
      if (const auto *exchange = dyn_cast<AtomicCmpXchgInst>(user);
          exchange != nullptr && use.getOperandNo() == 1)
        return exchange->getPointerOperand()->stripPointerCasts() ==
                   load.getPointerOperand()->stripPointerCasts() ||
               isa<LoadInst>(exchange->getPointerOperand());
      if (const auto *call = dyn_cast<CallBase>(user);
          call != nullptr && call->isArgOperand(&use)) {
        if (const Function *callee = call->getCalledFunction();
            callee != nullptr && !callee->isVarArg())
          reached.insert(callee->getArg(use.getOperandNo()));
      } else if (isa<PHINode, BitCastInst, AddrSpaceCastInst, FreezeInst, StoreInst, ReturnInst>(
                     user) ||
                 (isa<LoadInst>(user) && isa<AllocaInst>(use->stripPointerCasts()))) {
        follow(use, reached);
      }
    }
  return false;
}

class PollFinder {
public:
  void add(const Instruction &poll) { polls_.insert(&poll); }

  void visit(const Instruction &read) {
    SetVector<const Value *> reached;
    reached.insert(&read);
    for (size_t next = 0; next < std::min(reached.size(), k_most_followed); ++next)
      for (const Use &use : reached[next]->uses())
        follow(use, reached);
    for (const Value *value : reached) {
      const auto *branch = dyn_cast<Instruction>(value);
      if (!isa_and_nonnull<BranchInst, SwitchInst>(branch))
        continue;
      deciding_.insert(&read);
      const Loop *loop = loop_of(*branch);
      if (loop == nullptr || !may_end(*loop, *branch->getParent()))
        continue;
      if (loop->contains(&read))
        waiting_.insert(loop);
      if (loop->contains(&read) || branch->getFunction() != read.getFunction())
        polls_.insert(&read);
    }
  }

  DenseSet<const Instruction *> finish(ArrayRef<const Instruction *> volatile_reads) {
    DenseSet<std::pair<const Function *, const Value *>> flags;
    const auto object_of = [](const Instruction *read) {
      return std::pair(read->getFunction(), getUnderlyingObject(read->getOperand(0)));
    };
    for (const Instruction *read : volatile_reads) {
      if (polls_.contains(read))
        flags.insert(object_of(read));
      if (waiting_.contains(loop_of(*read)))
        polls_.insert(read);
    }
    for (const Instruction *read : volatile_reads)
      if (deciding_.contains(read) && flags.contains(object_of(read)))
        polls_.insert(read);
    return std::move(polls_);
  }

private:
  /// In `a && b`, the branch on `a` leads to the block that leaves the loop.
  static bool may_end(const Loop &loop, const BasicBlock &block) {
    return loop.isLoopExiting(&block) || any_of(successors(&block), [&](const BasicBlock *next) {
             const auto *branch = dyn_cast<BranchInst>(next->getTerminator());
             return loop.isLoopExiting(next) && branch != nullptr && branch->isConditional() &&
                    isa<PHINode>(branch->getCondition());
           });
  }

  const Loop *loop_of(const Instruction &instruction) {
    std::unique_ptr<LoopInfo> &loops = loops_[instruction.getFunction()];
    if (!loops)
      loops = std::make_unique<LoopInfo>(
          DominatorTree(const_cast<Function &>(*instruction.getFunction())));
    return loops->getLoopFor(instruction.getParent());
  }

  DenseMap<const Function *, std::unique_ptr<LoopInfo>> loops_;
  DenseSet<const Loop *> waiting_;
  DenseSet<const Instruction *> deciding_;
  DenseSet<const Instruction *> polls_;
};

} // namespace

DenseSet<const Instruction *> find_polls(Module &module) {
  PollFinder finder;
  SmallVector<const Instruction *> volatile_reads;
  const bool has_exchanges = any_of(module, [](const Function &function) {
    return any_of(instructions(function), IsaPred<AtomicCmpXchgInst>);
  });
  for (const Function &function : module)
    for (const Instruction &instruction : instructions(function)) {
      if (is_volatile_read(instruction))
        volatile_reads.push_back(&instruction);
      if (is_volatile_read(instruction) || (instruction.isAtomic() && !instruction.use_empty()))
        finder.visit(instruction);
      if (const auto *load = dyn_cast<LoadInst>(&instruction);
          has_exchanges && load != nullptr && !load->isAtomic() &&
          !isa<AllocaInst>(getUnderlyingObject(load->getPointerOperand())) &&
          is_checked_by_exchange(*load))
        finder.add(*load);
    }
  return finder.finish(volatile_reads);
}

} // namespace gridtest::toolchain
