#include "toolchain/plugin/ir.h"

#include "gridtest/shared_logic/source_files.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace gridtest::toolchain {

using namespace llvm;

DILocation *location_for_call(const Instruction &before) {
  for (const Instruction *at = &before; at != nullptr; at = at->getPrevNode())
    if (DILocation *location = at->getDebugLoc(); location && location->getLine() != 0)
      return location;
  DISubprogram *function = before.getFunction()->getSubprogram();
  return function ? DILocation::get(before.getContext(), function->getLine(), 0, function)
                  : nullptr;
}

DILocation *in_users_code(DILocation *location) {
  for (DILocation *outer = location; outer != nullptr; outer = outer->getInlinedAt())
    if (!shared_logic::is_library_file(outer->getFilename().str().c_str()))
      return outer;
  return location;
}

bool take_mark(Module &module, StringRef name) {
  GlobalVariable *mark = module.getNamedGlobal(name);
  if (!mark)
    return false;
  removeFromUsedLists(module, [&](Constant *kept) { return kept == mark; });
  mark->removeDeadConstantUsers();
  mark->eraseFromParent();
  return true;
}

bool is_kernel(const Function &function) {
  return function.getCallingConv() == CallingConv::PTX_Kernel ||
         function.getCallingConv() == CallingConv::AMDGPU_KERNEL;
}

SmallVector<CallBase *> calls_of(Module &module, StringRef name) {
  SmallVector<CallBase *> calls;
  if (Function *function = module.getFunction(name))
    for (User *user : function->users())
      if (auto *call = dyn_cast<CallBase>(user); call && call->getCalledOperand() == function)
        calls.push_back(call);
  return calls;
}

void rewrite_constructor_lists(Module &module,
                               function_ref<void(MutableArrayRef<Constant *>)> rewrite) {
  for (const char *name : {"llvm.global_ctors", "llvm.global_dtors"}) {
    GlobalVariable *list = module.getNamedGlobal(name);
    auto *array = list ? dyn_cast<ConstantArray>(list->getInitializer()) : nullptr;
    if (!array)
      continue;
    SmallVector<Constant *> entries;
    for (Value *operand : array->operands()) {
      auto *entry = cast<Constant>(operand);
      Constant *members[] = {entry->getAggregateElement(0U), entry->getAggregateElement(1U),
                             entry->getAggregateElement(2U)};
      rewrite(members);
      entries.push_back(
          ConstantStruct::get(cast<StructType>(array->getType()->getElementType()), members));
    }
    list->setInitializer(ConstantArray::get(array->getType(), entries));
  }
}

void inherit_target(Function &function, const Function &model) {
  for (const char *name : {"target-cpu", "target-features"})
    if (model.hasFnAttribute(name))
      function.addFnAttr(model.getFnAttribute(name));
  if (model.nullPointerIsDefined())
    function.addFnAttr(Attribute::NullPointerIsValid);
  function.setConvergent();
  function.setDoesNotThrow();
}

} // namespace gridtest::toolchain
