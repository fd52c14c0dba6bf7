#pragma once

#include "loader/reporters/results.h"
#include "loader/supervisor/session.h"

namespace gridtest::loader {

/// For a program without tests: makes one launch. `on_failure` hears the checks that fail in it,
/// and `program` the rest.
Outcome launch_with_checks(const Image &image, Session &session, const Grid &grid,
                           Listener &program, llvm::function_ref<Outcome(Listener &)> launch,
                           llvm::function_ref<llvm::Error(const Entry &)> on_failure);

} // namespace gridtest::loader
