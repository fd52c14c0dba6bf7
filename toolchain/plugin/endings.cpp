// Keeps a kernel that has gone wrong from ending as if all were well.
//
// The optimiser deletes whatever leads to undefined behaviour, failing checks included, and the
// back ends make an exit, or nothing, of what is left. So each such place becomes an
// `llvm.ubsantrap` before the optimiser can see it, and again whenever the optimiser has found
// more. In the linked program each trap first writes its line to host memory, which outlives the
// kernel.
//
// A kernel of the test library also says when a thread has got to its end.
#include "gridtest/protocol/runtime.h"
#include "toolchain/plugin/ir.h"
#include "toolchain/plugin/launchable.h"
#include "toolchain/plugin/passes.h"
#include "toolchain/plugin/repairs.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace gridtest::toolchain {
namespace {

using namespace llvm;
using protocol::UndefinedKind;

/// The codes below this are those of -fsanitize-trap.
constexpr uint8_t k_first_trap_code = 200;

void trap_before(Instruction &next, UndefinedKind kind) {
  IRBuilder<> builder(&next);
  builder.SetCurrentDebugLocation(location_for_call(next));
  builder
      .CreateIntrinsic(Intrinsic::ubsantrap,
                       {builder.getInt8(k_first_trap_code + static_cast<uint8_t>(kind))})
      ->setCannotMerge();
}

/// The default that the compiler gives a switch whose cases it knows to be complete.
bool is_spare_default(const UnreachableInst &end) {
  const BasicBlock *block = end.getParent();
  return &block->front() == &end && !end.getDebugLoc() && block->getParent()->getSubprogram() &&
         !block->isEntryBlock() && all_of(predecessors(block), [&](const BasicBlock *from) {
           const auto *choice = dyn_cast<SwitchInst>(from->getTerminator());
           return choice && choice->getDefaultDest() == block;
         });
}

/// The address that an instruction reads, writes or calls, unless it is volatile and so is meant.
const Value *address_used_by(const Instruction &instruction) {
  if (instruction.isVolatile())
    return nullptr;
  if (const auto *call = dyn_cast<CallInst>(&instruction))
    return call->getCalledOperand();
  return getLoadStorePointerOperand(&instruction);
}

UndefinedKind fault_in_address(const Value *address) {
  const Value *object = address ? address->stripInBoundsConstantOffsets() : nullptr;
  if (!object)
    return UndefinedKind::None;
  if (isa<UndefValue>(object))
    return UndefinedKind::Unreachable;
  if (isa<Function>(object) && object->getName().starts_with(k_stand_in_prefix))
    return UndefinedKind::KernelCall;
  // Shared and private memory start at 0.
  const bool is_null = isa<ConstantPointerNull>(object) &&
                       object->getType()->getPointerAddressSpace() <= k_global_address_space;
  return is_null ? UndefinedKind::Null : UndefinedKind::None;
}

/// Stands for a kernel wherever its address is taken.
Function *trapping_stand_in(Function &kernel) {
  if (Function *known =
          kernel.getParent()->getFunction((k_stand_in_prefix + kernel.getName()).str()))
    return known;
  Function *stand_in = Function::Create(kernel.getFunctionType(), GlobalValue::LinkOnceODRLinkage,
                                        k_stand_in_prefix + kernel.getName(), kernel.getParent());
  stand_in->setVisibility(GlobalValue::HiddenVisibility);
  inherit_target(*stand_in, kernel);
  IRBuilder<> builder(BasicBlock::Create(kernel.getContext(), "", stand_in));
  trap_before(*builder.CreateUnreachable(), UndefinedKind::KernelCall);
  return stand_in;
}

Function *with_parameter(Function &kernel, Type *type) {
  Function *made = Function::Create(FunctionType::get(kernel.getReturnType(), type, false),
                                    kernel.getLinkage(), kernel.getAddressSpace());
  kernel.getParent()->getFunctionList().insert(kernel.getIterator(), made);
  made->copyAttributesFrom(&kernel);
  made->copyMetadata(&kernel, 0);
  made->splice(made->begin(), &kernel);
  made->takeName(&kernel);
  kernel.replaceAllUsesWith(made);
  kernel.eraseFromParent();
  return made;
}

/// Whether a use is more than an entry in one of the compiler's lists, such as `llvm.used`.
bool reaches_code(const User *user) {
  if (const auto *variable = dyn_cast<GlobalVariable>(user))
    return !variable->hasAppendingLinkage();
  return isa<Instruction>(user) || (!isa<GlobalValue>(user) && any_of(user->users(), reaches_code));
}

} // namespace

bool trap_unreachable_code(Module &module) {
  bool changed = false;
  for (Function &function : module) {
    for (BasicBlock &block : function) {
      if (function.doesNotReturn() && isa<ReturnInst>(block.getTerminator()))
        changeToUnreachable(block.getTerminator());
      auto *end = dyn_cast<UnreachableInst>(block.getTerminator());
      const auto *call = end ? dyn_cast_or_null<CallInst>(end->getPrevNode()) : nullptr;
      if (!end || (call && call->doesNotReturn()) || is_spare_default(*end))
        continue;
      trap_before(*end, UndefinedKind::Unreachable);
      changed = true;
    }
  }
  return changed;
}

/// After the test the optimiser knows as much as the assumption told it.
bool check_assumptions(Module &module) {
  const SmallVector<CallBase *> assumptions = calls_of(module, "llvm.assume");
  for (CallBase *assumption : assumptions)
    if (!assumption->hasOperandBundles())
      trap_before(*SplitBlockAndInsertIfElse(assumption->getArgOperand(0),
                                             assumption->getIterator(), /*Unreachable=*/true),
                  UndefinedKind::Assumption);
  return !assumptions.empty();
}

/// The config files tell the optimiser to leave the use of a null pointer in place.
bool trap_bad_addresses(Module &module) {
  bool changed = false;
  for (Function &function : module) {
    for (BasicBlock &block : function) {
      for (Instruction &instruction : block) {
        const UndefinedKind fault = fault_in_address(address_used_by(instruction));
        if (fault == UndefinedKind::None)
          continue;
        trap_before(instruction, fault);
        changeToUnreachable(&instruction);
        changed = true;
        break;
      }
    }
  }
  return changed;
}

bool trap_kernel_calls(Module &module) {
  bool changed = false;
  for (Function &kernel : make_early_inc_range(module)) {
    if (!is_kernel(kernel) || none_of(kernel.users(), reaches_code))
      continue;
    keep_launchable(kernel);
    Function *stand_in = trapping_stand_in(kernel);
    for (Use &use : kernel.uses()) {
      if (auto *call = dyn_cast<CallBase>(use.getUser()); call && call->isCallee(&use)) {
        refuse(*call, "a kernel cannot be called as a function");
        call->setCallingConv(stand_in->getCallingConv());
      }
    }
    kernel.replaceUsesWithIf(stand_in, [](Use &use) { return reaches_code(use.getUser()); });
    changed = true;
  }
  return changed;
}

/// In CUDA mode nothing tells the declaration of a kernel from another function's, so in a file
/// that does not define it the address is still the kernel's own.
bool replace_linked_kernel_addresses(Module &module) {
  bool changed = false;
  for (Function &kernel : make_early_inc_range(module)) {
    if (!is_kernel(kernel) || none_of(kernel.users(), reaches_code))
      continue;
    kernel.replaceUsesWithIf(trapping_stand_in(kernel),
                             [](Use &use) { return reaches_code(use.getUser()); });
    changed = true;
  }
  return changed;
}

bool record_undefined_behaviour(Module &module) {
  const SmallVector<CallBase *> traps = calls_of(module, "llvm.ubsantrap");
  if (traps.empty())
    return false;
  GlobalVariable *launch_end = module.getNamedGlobal(protocol::k_launch_end_symbol);
  MapVector<StringRef, uint32_t> files;
  for (CallBase *trap : traps) {
    IRBuilder<> builder(trap);
    const uint64_t code = cast<ConstantInt>(trap->getArgOperand(0))->getZExtValue();
    protocol::UndefinedSite site{.kind = code < k_first_trap_code
                                             ? UndefinedKind::Sanitizer
                                             : UndefinedKind(code - k_first_trap_code)};
    if (const DILocation *location = in_users_code(location_for_call(*trap))) {
      const uint32_t file = files.insert({location->getFilename(), files.size() + 1}).first->second;
      site.file = file <= UINT16_MAX ? file : 0;
      site.line = location->getLine();
    }
    if (launch_end) {
      Value *end = builder.CreateLoad(builder.getPtrTy(), launch_end);
      builder.CreateStore(builder.getInt64(__builtin_bit_cast(uint64_t, site)), end,
                          /*isVolatile=*/true);
      builder.CreateFence(AtomicOrdering::SequentiallyConsistent);
    }
    builder.CreateIntrinsic(Intrinsic::trap, {});
    trap->eraseFromParent();
  }

  std::string table(1, protocol::k_undefined_files_version);
  for (const auto &[file, number] : files)
    (table += file) += '\0';
  Constant *value = ConstantDataArray::getString(module.getContext(), table, /*AddNull=*/false);
  auto *global =
      new GlobalVariable(module, value->getType(), /*isConstant=*/true,
                         GlobalValue::ExternalLinkage, value, protocol::k_undefined_files_symbol,
                         nullptr, GlobalValue::NotThreadLocal, k_global_address_space);
  global->setVisibility(GlobalValue::ProtectedVisibility);
  return true;
}

bool prove_finishing(Module &module) {
  Function *finish = module.getFunction(protocol::k_finish_function);
  if (!finish)
    return false;
  SmallVector<Function *> kernels;
  for (Function &kernel : module)
    if (is_kernel(kernel) && kernel.getName().starts_with(protocol::k_own_kernel_prefix))
      kernels.push_back(&kernel);
  for (Function *kernel : kernels) {
    Value *id = ConstantInt::get(finish->getArg(0)->getType(), protocol::k_no_launch_id);
    if (kernel->arg_empty()) {
      kernel = with_parameter(*kernel, id->getType());
      id = kernel->getArg(0);
    }
    // What was inferred of it when it was compiled no longer holds.
    kernel->removeFnAttr(Attribute::Memory);
    for (BasicBlock &block : *kernel) {
      if (auto *end = dyn_cast<ReturnInst>(block.getTerminator())) {
        IRBuilder<> builder(end);
        builder.SetCurrentDebugLocation(location_for_call(*end));
        builder.CreateCall(finish, id);
      }
    }
  }
  removeFromUsedLists(module, [&](Constant *kept) { return kept == finish; });
  return true;
}

} // namespace gridtest::toolchain
