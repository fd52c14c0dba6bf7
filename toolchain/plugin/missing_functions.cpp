// Does without two kinds of function that headers call and that their libraries, being compiled for
// the host, cannot supply. Any other missing function is a link error.
#include "toolchain/plugin/passes.h"
#include "toolchain/plugin/repairs.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace gridtest::toolchain {
namespace {

using namespace llvm;

/// A check prints its operands only when it fails, and can print their bytes instead.
bool is_for_printing(const CallInst &call, const Function &callee) {
  return call.getFunction()->getName().starts_with("_ZN7testing8internal17insert_if_definedI") &&
         call.use_empty() && StringRef(demangle(callee.getName())).contains("operator<<(");
}

/// A C++ function that does not return throws or aborts, and either ends a device's program.
bool ends_the_program(const Function &callee) {
  return callee.doesNotReturn() && callee.getName().starts_with("_Z") &&
         callee.getReturnType()->isVoidTy();
}

} // namespace

bool do_without_missing_functions(Module &module) {
  bool changed = false;
  for (Function &callee : module) {
    if (!callee.isDeclaration() || callee.hasExternalWeakLinkage())
      continue;
    for (CallBase *use : calls_of(module, callee.getName())) {
      auto *call = dyn_cast<CallInst>(use);
      if (!call || !(ends_the_program(callee) || is_for_printing(*call, callee)))
        continue;
      if (ends_the_program(callee))
        IRBuilder<>(call).CreateIntrinsic(Intrinsic::trap, {});
      call->eraseFromParent();
      changed = true;
    }
  }
  return changed;
}

} // namespace gridtest::toolchain
