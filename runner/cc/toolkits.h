// Finds the vendor's headers and device libraries: the CUDA toolkit for NVIDIA, ROCm for AMD.
#pragma once

#include "runner/cc/request.h"

namespace gridtest::runner {

struct Toolkit {
  std::string root;
  std::string headers;
  std::string libraries; ///< ROCm's folder of bitcode.
};

/// The toolkit for a CUDA or HIP source; or nothing, and Gridtest's own words stand in. It is an
/// error if a flag or a variable names a folder that holds none.
llvm::Expected<std::optional<Toolkit>> toolkit_for(const CompileRequest &request,
                                                   const Argument &source);

/// Changes when a toolkit for the request's architecture appears, moves or goes.
std::string toolkit_fingerprint(const CompileRequest &request);

/// Whether the option chooses or declines a toolkit.
bool is_toolkit_option(llvm::StringRef option);

} // namespace gridtest::runner
