#pragma once

#include "simulator/fusion/fuser.h"
#include "simulator/ptx/instruction.h"

namespace gridtest::simulator::ptx {

/// Offers a routine's steps for fusing.
void add_to(fusion::Fuser &fuser, Routine &routine, Mode mode);

} // namespace gridtest::simulator::ptx
