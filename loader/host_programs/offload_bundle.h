// Reads the container in which clang puts a HIP program's device code.
#pragma once

#include "llvm/Support/Error.h"

#include <vector>

namespace gridtest::loader {

/// The targets of the first bundle in a `.hip_fatbin` section, such as "gfx942:xnack-". There is a
/// bundle for each source file, and a build gives them all the same targets.
llvm::Expected<std::vector<std::string>> offload_bundle_targets(llvm::StringRef section);

} // namespace gridtest::loader
