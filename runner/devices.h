// gridtest devices
#pragma once

#include "llvm/ADT/ArrayRef.h"

namespace gridtest::runner {

int run_devices(llvm::ArrayRef<const char *> arguments);

} // namespace gridtest::runner
