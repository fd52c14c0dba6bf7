// Recognises the load with which a loop around a compare-exchange begins.
#pragma once

#include "simulator/amdgcn/code_object.h"
#include "simulator/amdgcn/disassembler.h"

namespace gridtest::simulator::amdgcn {

/// Whether the instruction at `pc` is a load, and the next access to shared or global memory a
/// compare-exchange of the same width. An update that the processor lacks is compiled to that.
bool begins_update_loop(const CodeObject &object, Disassembler &disassembler, u64 pc);

} // namespace gridtest::simulator::amdgcn
