// Kernels whose address device code takes. The address is that of a *stand-in*, a function that
// traps if it is called, and by which `gridtest::launch` finds the kernel.
#pragma once

#include <llvm/IR/Function.h>

namespace gridtest::toolchain {

/// The kernel's name follows.
inline constexpr llvm::StringLiteral k_stand_in_prefix = "__gridtest_address_of_";

/// Gives it a name that is unique in the image, and keeps it until the link.
void keep_launchable(llvm::Function &kernel);

} // namespace gridtest::toolchain
