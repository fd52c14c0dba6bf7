// Coverage and sanitizers, whose flags clang's driver drops or refuses for a GPU.
#pragma once

#include "runner/cc/request.h"

namespace gridtest::runner {

/// Replaces those flags by what the compiler itself needs. Refuses what a device cannot do.
llvm::Error translate_instrumentation(CompileRequest &request);

} // namespace gridtest::runner
