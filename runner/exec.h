// `gridtest exec`: runs a CUDA or HIP program, as it is, on the simulator.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace gridtest::runner {

llvm::Expected<int> run_exec(llvm::ArrayRef<std::string> words);

} // namespace gridtest::runner
