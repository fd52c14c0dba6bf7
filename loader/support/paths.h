// Where the rest of Gridtest is, as seen from the running program, so that the tree can be moved.
#pragma once

#include <string>

namespace gridtest::loader {

/// The folder of the running program, with links resolved.
std::string program_dir();

/// `lib/gridtest` beside that folder: config files, device libraries and the simulated drivers.
std::string library_dir();

} // namespace gridtest::loader
