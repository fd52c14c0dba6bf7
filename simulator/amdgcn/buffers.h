// The buffer resource through which older processors reach their stacks.
#pragma once

#include "simulator/amdgcn/step.h"

#include <array>

namespace gridtest::simulator::amdgcn {

/// Swizzled by words, with the lane's number added to the index. Its base is in no allocation.
inline constexpr std::array<u32, 4> k_stack_resource = {0, 1U << 31, ~0U, 1U << 23};

} // namespace gridtest::simulator::amdgcn
