// gridtest run
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace gridtest::runner {

llvm::Expected<int> run_run(llvm::ArrayRef<const char *> arguments);

} // namespace gridtest::runner
