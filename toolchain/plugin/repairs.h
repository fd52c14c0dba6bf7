// What the passes share: telling the user of a repair or a refusal, and finding the line for it.
#pragma once

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstrTypes.h>

namespace gridtest::toolchain {

enum class Repair {
#define GRIDTEST_REPAIR(enumerator, name, fault) enumerator,
#include "toolchain/plugin/repairs.def"
#undef GRIDTEST_REPAIR
};

/// Prints a line if `GRIDTEST_PRINT_REPAIRS` is set, unless the code is Gridtest's own.
void note_repair(Repair repair, const llvm::Instruction &at);
void note_repair(Repair repair, const llvm::GlobalValue &in);
void note_repair(Repair repair, const llvm::Module &in);

/// A compile error.
void refuse(const llvm::Instruction &at, const llvm::Twine &text);
void refuse(const llvm::Function &function, const llvm::Twine &text);

/// NVIDIA's linker wrapper prints an error from the context and then succeeds, so a failed link
/// has to end the process itself.
[[noreturn]] void fail_link(llvm::ArrayRef<std::string> errors);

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
