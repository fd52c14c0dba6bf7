// Puts the values of the constants in <gridtest/rocm/controls.h> into the code that reads them.
//
// In HIP, clang takes every device variable to be one that the host may set. ROCm's libraries
// choose their instructions by these, and the choices for other processors must go, even at -O0.
#include "toolchain/plugin/passes.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace gridtest::toolchain {

bool fold_rocm_controls(llvm::Module &module) {
  llvm::SmallVector<llvm::GlobalVariable *> controls;
  for (llvm::GlobalVariable &global : module.globals())
    if (global.getName().starts_with("__oclc_") && global.isExternallyInitialized())
      controls.push_back(&global);
  if (controls.empty())
    return false;
  llvm::removeFromUsedLists(
      module, [&](llvm::Constant *value) { return llvm::is_contained(controls, value); });

  llvm::SetVector<llvm::Function *> readers;
  for (llvm::GlobalVariable *control : controls) {
    control->setExternallyInitialized(false);
    control->setComdat(nullptr);
    control->setLinkage(llvm::GlobalValue::InternalLinkage);
    for (llvm::User *user : llvm::to_vector(control->users()))
      if (auto *load = llvm::dyn_cast<llvm::LoadInst>(user);
          load && load->getType() == control->getValueType()) {
        readers.insert(load->getFunction());
        llvm::replaceAndRecursivelySimplify(load, control->getInitializer());
      }
  }
  // This also folds the branches on constants.
  for (llvm::Function *function : readers)
    llvm::removeUnreachableBlocks(*function);
  return true;
}

} // namespace gridtest::toolchain
