// The agent is Gridtest's library inside a host program. A simulator loads it, to be set up and to
// have its findings passed on. In a GoogleTest program it is also preloaded, to follow the tests.
#pragma once

#include <string>

namespace gridtest::loader {

/// Ends the checkers' scope in each simulator of this process, and begins another.
void mark_scopes(bool checked);

/// Waits for all that the program has given to its devices, real or simulated. Starts no runtime.
/// Returns the name of the error if a context is poisoned.
std::string finish_cuda_work();
std::string finish_hip_work();

} // namespace gridtest::loader
