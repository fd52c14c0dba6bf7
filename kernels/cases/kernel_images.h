#pragma once

#include "runner/run/jobs.h"

namespace gridtest::cases {

/// The image for each architecture.
using Images = std::map<std::string, runner::ImageFile>;

/// Opens the images that `kernels` names, or builds them from its sources. If it is empty, they are
/// those of the built-in kernels.
llvm::Expected<Images> find_images(const runner::Settings &settings, const runner::Words &kernels,
                                   const runner::Words &compiler_flags,
                                   const runner::WorkFolder &work);

} // namespace gridtest::cases
