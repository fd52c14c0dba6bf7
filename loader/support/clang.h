// Finds the clang that builds images. Nothing of it is remembered from Gridtest's own build.
#pragma once

#include "llvm/Support/Error.h"

namespace gridtest::loader {

/// The plugin is built against this release's libraries, and works in no other.
inline constexpr llvm::StringRef k_clang_version = "22";

struct Clang {
  std::string program;
  std::string prefix;    ///< Has its `bin`, `lib` and `include`.
  std::string resources; ///< Has the compiler's own headers in `include`.

  std::string cxx_headers() const { return prefix + "/include/c++/v1"; }
  /// One of LLVM's other programs, such as "llvm-cov", or nothing if it is not installed.
  std::string tool(llvm::StringRef name) const;
};

/// $GRIDTEST_CLANG, or else the first of that release beside this program, on the PATH or in the
/// usual places.
llvm::Expected<Clang> find_clang();

} // namespace gridtest::loader
