// `gridtest cc`: clang, set up to build images.
#pragma once

#include "runner/cc/compiler.h"
#include "runner/cc/request.h"

namespace gridtest::runner {

/// Takes the words after `cc`, and returns clang's exit status.
llvm::Expected<int> run_cc(llvm::ArrayRef<std::string> words);

/// Runs one command, whose first word is clang's path, and returns its exit status.
using RunClang = llvm::function_ref<llvm::Expected<int>(const Words &command)>;

/// Returns the status of the first command that fails, or 0.
llvm::Expected<int> carry_out(CompileRequest request, RunClang run);

} // namespace gridtest::runner
