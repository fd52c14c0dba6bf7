// Spares a compilation the parsing of Gridtest's headers, and of those that they bring.
#pragma once

#include "runner/cc/cc.h"

namespace gridtest::runner {

/// Runs a clang command, with a precompiled header if one would give the same result. If it
/// `takes_toolkit`, that also holds the headers in `toolkit_headers` with which the source begins.
llvm::Expected<int> run_precompiled(const Words &command, RunClang run,
                                    llvm::StringRef toolkit_headers = "",
                                    bool takes_toolkit = false);

} // namespace gridtest::runner
