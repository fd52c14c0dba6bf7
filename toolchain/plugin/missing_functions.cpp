// Does without two kinds of function that headers call and that their libraries, being compiled for
// the host, cannot supply. Any other missing function is a link error.
#include "toolchain/plugin/ir.h"
#include "toolchain/plugin/passes.h"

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

/// Abseil's headers throw through functions that it compiles, and a `throw` ends a device's
/// program. A trap for any other function would pass the death test of one that was never linked.
bool is_for_throwing(const Function &callee) {
  return callee.doesNotReturn() && callee.getName().starts_with("_ZN4absl") &&
         callee.getReturnType()->isVoidTy() && callee.getName().contains_insensitive("throw");
}

} // namespace

bool do_without_missing_functions(Module &module) {
  bool changed = false;
  for (Function &callee : module) {
    if (!callee.isDeclaration() || callee.hasExternalWeakLinkage())
      continue;
    for (CallBase *use : calls_of(module, callee.getName())) {
      auto *call = dyn_cast<CallInst>(use);
      if (!call || !(is_for_throwing(callee) || is_for_printing(*call, callee)))
        continue;
      if (is_for_throwing(callee))
        IRBuilder<>(call).CreateIntrinsic(Intrinsic::trap, {});
      call->eraseFromParent();
      changed = true;
    }
  }
  return changed;
}

} // namespace gridtest::toolchain
