// Keeps a process from the machine's GPUs, whatever library it loads.
#pragma once

#include "loader/support/io.h"

namespace gridtest::loader {

/// Landlock's rules, under which every file may be opened but the GPUs' in `/dev`. There are none
/// if the machine has no GPU, or its kernel has no Landlock.
Descriptor rules_against_gpus();

/// For good, and for all that the process starts. May be called between `fork` and `exec`.
bool submit_to(const Descriptor &rules);

} // namespace gridtest::loader
