// gridtest run
#pragma once

#include "llvm/ADT/ArrayRef.h"

namespace gridtest::runner {

int run_run(llvm::ArrayRef<const char *> arguments);

} // namespace gridtest::runner
