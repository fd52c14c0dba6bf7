// Makes line tables say what the simulator's reports need, and lead to the table of facts.
#include "toolchain/plugin/facts.h"
#include "toolchain/plugin/ir.h"
#include "toolchain/plugin/passes.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace gridtest::toolchain {
namespace {

using namespace llvm;
using protocol::Role;

protocol::Scope scope_of(const Instruction &atomic) {
  const StringRef name =
      atomic.getContext().getSyncScopeName(*getAtomicSyncScopeID(&atomic)).value_or("");
  if (name.starts_with("singlethread"))
    return protocol::Scope::None;
  if (name.starts_with("wavefront"))
    return protocol::Scope::Warp;
  return name.starts_with("workgroup") || name == "block" ? protocol::Scope::Block
                                                          : protocol::Scope::Device;
}

AtomicOrdering order_of(const Instruction &atomic) {
  if (const auto *load = dyn_cast<LoadInst>(&atomic))
    return load->getOrdering();
  if (const auto *store = dyn_cast<StoreInst>(&atomic))
    return store->getOrdering();
  if (const auto *update = dyn_cast<AtomicRMWInst>(&atomic))
    return update->getOrdering();
  if (const auto *fence = dyn_cast<FenceInst>(&atomic))
    return fence->getOrdering();
  return cast<AtomicCmpXchgInst>(atomic).getMergedOrdering();
}

/// The optimiser drops the location of a load that it takes out of a condition. A string also reads
/// and copies its long form while it is short.
bool is_speculative(const Instruction &instruction) {
  const DILocation *location = instruction.getDebugLoc();
  return isa<MemTransferInst>(instruction) ||
         (isa<LoadInst, StoreInst>(instruction) && location != nullptr &&
          location->getColumn() == protocol::k_speculative_column) ||
         (isa<LoadInst>(instruction) &&
          (location == nullptr || location->getFilename().ends_with("/c++/v1/string")));
}

protocol::Fact fact_of(const Instruction &instruction) {
  protocol::Fact fact;
  if (instruction.isAtomic())
    fact = {isa<FenceInst>(instruction) ? Role::Fence : Role::Atomic, scope_of(instruction),
            !isa<StoreInst>(instruction) && isAcquireOrStronger(order_of(instruction)),
            !isa<LoadInst>(instruction) && isReleaseOrStronger(order_of(instruction))};
  else if (isa<LoadInst, StoreInst>(instruction) && instruction.isVolatile())
    fact.role = Role::Volatile;
  else if (is_speculative(instruction))
    fact.role = Role::Speculative;
  find_local_role(instruction, fact);
  find_shared_bounds(instruction, fact);
  return fact;
}

/// Whether a finding may well be at the instruction, or in a function that it calls.
bool may_be_reported(const Instruction &instruction) {
  const Value *address = getLoadStorePointerOperand(&instruction);
  return instruction.mayReadOrWriteMemory() && !instruction.isLifetimeStartOrEnd() &&
         (address == nullptr || !isa<AllocaInst>(getUnderlyingObject(address)));
}

/// Inline assembly is neither merged with other code nor removed.
void insert_assembly(Instruction &before, const DebugLoc &location, StringRef text) {
  IRBuilder<> builder(&before);
  builder.SetCurrentDebugLocation(location);
  builder.CreateCall(InlineAsm::get(FunctionType::get(builder.getVoidTy(), false), text, "", true));
}

/// AMD's instructions do not show their order, so they must keep their row of the line table. One
/// that joins a clause, or is merged with its like in another branch, would lose it.
void set_apart(Instruction &instruction, const protocol::Fact &fact) {
  if (fact.role == Role::Fence && fact.scope >= protocol::Scope::Block) {
    insert_assembly(instruction, instruction.getDebugLoc(), "s_nop 0");
  } else if (fact.role == Role::Atomic || fact.role == Role::Volatile) {
    insert_assembly(instruction, instruction.getDebugLoc(), "");
    insert_assembly(*instruction.getNextNode(), instruction.getDebugLoc(), "");
  }
}

class Annotator {
public:
  explicit Annotator(Module &module)
      : is_nvptx_(module.getTargetTriple().isNVPTX()), polls_(find_polls(module)) {}

  void annotate(Function &function) {
    DISubprogram *source = function.getSubprogram();
    if (source == nullptr)
      return;
    DILocation *last = DILocation::get(function.getContext(), source->getLine(), 0, source);
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
      protocol::Fact fact = fact_of(instruction);
      fact.polls = polls_.contains(&instruction);
      if (DILocation *own = instruction.getDebugLoc()) {
        // PTX's line table has no inlined frames, so it gets the user's line and the facts the
        // rest.
        if (is_nvptx_ && own->getInlinedAt() != nullptr && may_be_reported(instruction))
          fact.frames = facts.add_frames(own);
        last = is_nvptx_ ? in_users_code(own) : own;
        if (last->getColumn() >= protocol::k_first_fact_column)
          last = with_column(*last, 0);
        instruction.setDebugLoc(last);
      } else if (instruction.mayReadOrWriteMemory()) {
        instruction.setDebugLoc(last); // Or it would share the fact of the instruction before it.
      }
      if (fact.role == Role::Other && !fact.polls && fact.size == 0 && fact.frames == 0)
        continue;
      instruction.setDebugLoc(facts.add(*last, fact));
      if (!is_nvptx_)
        set_apart(instruction, fact);
    }
  }

  FactWriter facts;

private:
  bool is_nvptx_;
  DenseSet<const Instruction *> polls_;
};

} // namespace

/// A copy of an object takes its padding and its unwritten members along. The loads that the
/// optimiser makes of one inherit its location.
bool mark_copies(Module &module) {
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (const DILocation *own = instruction.getDebugLoc();
          own != nullptr && isa<MemTransferInst>(instruction))
        instruction.setDebugLoc(with_column(*own, protocol::k_speculative_column));
  return false; // No analysis depends on a column.
}

bool annotate_line_tables(Module &module) {
  Annotator annotator(module);
  const bool is_timed = any_of(module, [](const Function &function) {
    return function.hasFnAttribute(k_benchmark_attribute);
  });
  for (Function &function : module) {
    annotator.annotate(function);
    // All the accesses of a clause have the first one's line, and a clause only saves time.
    if (!is_timed && module.getTargetTriple().isAMDGCN() && !function.isDeclaration())
      function.addFnAttr("amdgpu-hard-clause-length-limit", "1");
  }
  annotator.facts.write_to(module);
  return true;
}

} // namespace gridtest::toolchain
