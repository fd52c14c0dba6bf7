// gridtest run
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace gridtest::runner {

llvm::Expected<int> run_run(llvm::ArrayRef<std::string> arguments);

} // namespace gridtest::runner
