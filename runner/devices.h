// gridtest devices
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace gridtest::runner {

llvm::Expected<int> run_devices(llvm::ArrayRef<std::string> arguments);

} // namespace gridtest::runner
