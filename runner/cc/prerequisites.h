// Reads the list of files that a compilation depends on.
#pragma once

#include "runner/cc/request.h"

namespace gridtest::runner {

/// The prerequisites of the one rule in a Makefile that clang has written.
Words read_prerequisites(llvm::StringRef text);

} // namespace gridtest::runner
