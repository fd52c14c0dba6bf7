// gridtest cases
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace gridtest::cases {

llvm::Expected<int> run_cases(llvm::ArrayRef<std::string> words);

// The actions. Each returns an exit status.
llvm::Expected<int> generate(llvm::ArrayRef<std::string> words);
llvm::Expected<int> run_folders(llvm::ArrayRef<std::string> words);

/// Whether `name` fits one of the patterns, or there are none. Patterns are shell-style.
bool fits_any(llvm::ArrayRef<std::string> patterns, const std::string &name);

} // namespace gridtest::cases
