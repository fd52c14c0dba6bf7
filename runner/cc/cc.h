// `gridtest cc`: clang, set up to build images.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace gridtest::runner {

/// Takes the words after `cc`, and returns clang's exit status.
llvm::Expected<int> run_cc(llvm::ArrayRef<const char *> arguments);

} // namespace gridtest::runner
