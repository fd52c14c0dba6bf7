// The AMD processors that are simulated, and the few ways in which they differ here.
#pragma once

#include <string_view>

namespace gridtest::simulator::amdgcn {

struct Processor {
  std::string_view name;
  std::string_view generic_name;
  std::string_view features; ///< As they follow the name in the agent's ISA name.
  unsigned native_lanes;
  /// Whether 16-bit results of the VOP1 and VOP2 encodings clear the register's other half.
  bool clears_high_half;
  /// Whether one allocation of registers is split between ordinary and accumulation registers.
  bool has_accumulators;
  /// Whether `v_cmpx` writes a destination besides EXEC.
  bool cmpx_has_destination;
};

inline constexpr Processor k_processors[] = {
    {.name = "gfx942",
     .generic_name = "gfx9-4-generic",
     .features = ":sramecc+:xnack-",
     .native_lanes = 64,
     .clears_high_half = true,
     .has_accumulators = true,
     .cmpx_has_destination = true},
    {.name = "gfx1100", .generic_name = "gfx11-generic", .native_lanes = 32},
};

constexpr const Processor *find_processor(std::string_view name) {
  for (const Processor &processor : k_processors)
    if (processor.name == name || processor.generic_name == name)
      return &processor;
  return nullptr;
}

} // namespace gridtest::simulator::amdgcn
