// Finds how much of what a load reads is used, from the instructions that follow it.
#pragma once

#include "simulator/amdgcn/code_object.h"
#include "simulator/amdgcn/disassembler.h"

namespace gridtest::simulator::amdgcn {

/// See `Code::bytes_used`.
unsigned find_bytes_used(const CodeObject &object, Disassembler &disassembler, u64 pc,
                         unsigned size);

} // namespace gridtest::simulator::amdgcn
