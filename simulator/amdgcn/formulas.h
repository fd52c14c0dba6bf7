#pragma once

#include "simulator/amdgcn/step.h"
#include "simulator/fusion/fuser.h"

namespace gridtest::simulator::amdgcn {

/// Offers a trace's steps for fusing.
void add_to(fusion::Fuser &fuser, Trace &trace);

} // namespace gridtest::simulator::amdgcn
