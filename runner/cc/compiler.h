// The clang that this process builds with.
#pragma once

#include "loader/support/clang.h"

namespace gridtest::runner {

/// Finds it, once, and checks that it has all that an image needs.
llvm::Error require_clang();

/// Only after that has succeeded.
const loader::Clang &clang();

} // namespace gridtest::runner
