#pragma once

#include <cstdint>

namespace gridtest::simulator::fusion {

/// How an instruction set calls its handlers. Their second argument is the step.
struct Convention {
  enum class Kind : uint8_t {
    /// The third argument points to the registers, and the fourth is the mask of 32 lanes.
    Rows,
    /// The first points to the registers, with the mask of active lanes at `active`, and the third
    /// is the lane if only one is active.
    Wave,
  };

  Kind kind;
  unsigned width;       ///< Of a warp.
  bool is_for_one_lane; ///< Otherwise it is for all of them.
  int32_t active = 0;
};

} // namespace gridtest::simulator::fusion
