// `gridtest cc`: clang, set up to build images.
#pragma once

#include "llvm/ADT/ArrayRef.h"

namespace gridtest::runner {

/// Takes the words after `cc`, and returns the exit status: clang's, or 125 for bad usage.
int run_cc(llvm::ArrayRef<const char *> arguments);

} // namespace gridtest::runner
