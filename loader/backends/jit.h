// What NVIDIA's driver is asked to compile when it loads PTX, and how.
#pragma once

#include "loader/image/image.h"

namespace gridtest::loader {

struct JitRequest {
  uint32_t max_registers = 0; ///< The user's cap, or 0.
  uint64_t largest_block = 1; ///< Of the launches whose kernels set no bound of their own.
  /// Each function is compiled once, and then linked. In a whole program a function is compiled
  /// again for each kernel that calls it, which gives better code and takes ten times as long.
  bool is_relocatable = false;
};

struct JitInput {
  uint32_t max_registers = 0; ///< 0 is no cap.
  bool is_relocatable = false;
  std::string changed_text; ///< Empty if it is the image's own.

  /// A NUL follows it.
  llvm::StringRef text(const Image &image) const {
    return changed_text.empty() ? image.bytes() : llvm::StringRef(changed_text);
  }
};

JitInput jit_input(const Image &image, const JitRequest &request);

struct CompiledFigures {
  uint32_t registers = 0;
  uint32_t stack_bytes = 0;
};

/// What the CUDA toolkit's `ptxas` makes of each kernel, for a driver that cannot say. Empty if it
/// is not installed.
llvm::Expected<llvm::StringMap<CompiledFigures>>
ask_ptxas(const Image &image, const JitInput &input, const std::string &processor);

} // namespace gridtest::loader
