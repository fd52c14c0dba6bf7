// What several passes do with LLVM's IR.
#pragma once

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstrTypes.h>

namespace gridtest::toolchain {

/// The location for a call that is put before an instruction. In a function with line information
/// a call must have one, and the optimiser drops it from what it moves. So this is the
/// instruction's own, or else the nearest before it, or else the function's.
llvm::DILocation *location_for_call(const llvm::Instruction &before);

/// Of a location and those that it was inlined at, the innermost that is in no library's file.
llvm::DILocation *in_users_code(llvm::DILocation *location);

/// Whether a header has marked the source with a variable of this name. Removes the mark.
bool take_mark(llvm::Module &module, llvm::StringRef name);

bool is_kernel(const llvm::Function &function);

/// The calls of the function with this name.
llvm::SmallVector<llvm::CallBase *> calls_of(llvm::Module &module, llvm::StringRef name);

/// Replaces each entry of the lists of constructors and destructors with what `rewrite` makes of
/// its three members: priority, function and variable.
void rewrite_constructor_lists(
    llvm::Module &module,
    llvm::function_ref<void(llvm::MutableArrayRef<llvm::Constant *>)> rewrite);

/// Makes a new function fit to be inlined into `model`, and `model` into it.
void inherit_target(llvm::Function &function, const llvm::Function &model);

} // namespace gridtest::toolchain
