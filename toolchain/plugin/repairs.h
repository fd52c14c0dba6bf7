// Tells the user of a repair or a refusal.
#pragma once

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

} // namespace gridtest::toolchain
