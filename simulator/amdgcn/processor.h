// The AMD processors that are simulated. Each is a name for a row of features.
//
// Which instructions a processor has is not here: LLVM's disassembler decodes only those.
#pragma once

#include <llvm/BinaryFormat/ELF.h>

#include <string_view>

namespace gridtest::simulator::amdgcn {

/// What a code object may be built for.
struct Target {
  std::string_view name;
  unsigned machine = 0; ///< In the ELF header's flags.
};

struct Features {
  Target generic;            ///< The generic target whose code runs here too, if there is one.
  std::string_view settings; ///< As they follow the name in the agent's ISA name.
  unsigned native_lanes = 32;
  unsigned shared_bytes = 64 << 10;
  unsigned shared_banks = 32;
  unsigned cache_line_bytes = 128; ///< Of the first cache for vector accesses.

  // How a wave starts.

  /// Whether one allocation of registers is split between ordinary and accumulation registers.
  bool has_accumulators = false;
  /// Whether the thread's coordinates come in v0 to v2, rather than in ten bits each of v0.
  bool has_separate_thread_ids = false;
  /// Whether the block's coordinates come in the trap handler's registers.
  bool has_block_ids_in_ttmp = false;
  /// Whether the kernel sets up its stack, and reaches it through a buffer resource.
  bool has_stack_buffer = false;

  // What instructions mean.

  /// Whether 16-bit results of the VOP1 and VOP2 encodings clear the register's other half.
  bool clears_high_half = false;
  /// Whether `v_cmpx` writes a destination besides EXEC.
  bool cmpx_has_destination = false;
  /// Whether MODE has the IEEE and DX10_CLAMP bits. Otherwise they act as if 0 and 1.
  bool has_ieee_mode = true;
  /// Whether the permutes of a wave of 64 stay within each half.
  bool permutes_halves = false;
  /// Whether a buffer resource says how its range is checked.
  bool has_range_modes = false;
  /// Whether the 8-bit floats are AMD's own, which have no -0, rather than the OCP's.
  bool has_unsigned_zeros = false;
  /// Whether matrix products of 16-bit floats take denormals for zero.
  bool flushes_matrix_denormals = false;
  /// Whether every 16 lanes hold all of WMMA's inputs.
  bool repeats_matrix_inputs = false;
  /// Whether a release for the whole device has an instruction of its own.
  bool writes_back_to_release = false;
};

namespace families {

using namespace llvm::ELF;

constexpr Features instinct(Features features) {
  features.settings = ":sramecc+:xnack-";
  features.native_lanes = 64;
  features.has_accumulators = features.clears_high_half = features.cmpx_has_destination = true;
  return features;
}

inline constexpr Target k_gfx9_4{"gfx9-4-generic", EF_AMDGPU_MACH_AMDGCN_GFX9_4_GENERIC};

inline constexpr Features k_cdna2 =
    instinct({.cache_line_bytes = 64, .has_stack_buffer = true, .flushes_matrix_denormals = true});
inline constexpr Features k_cdna3 =
    instinct({.generic = k_gfx9_4, .has_unsigned_zeros = true, .writes_back_to_release = true});
inline constexpr Features k_cdna4 = instinct({.generic = k_gfx9_4,
                                              .shared_bytes = 160 << 10,
                                              .shared_banks = 64,
                                              .writes_back_to_release = true});
inline constexpr Features k_rdna2{
    .generic = {"gfx10-3-generic", EF_AMDGPU_MACH_AMDGCN_GFX10_3_GENERIC},
    .has_separate_thread_ids = true,
    .has_stack_buffer = true,
    .permutes_halves = true,
    .has_range_modes = true};
inline constexpr Features k_rdna3{.generic = {"gfx11-generic", EF_AMDGPU_MACH_AMDGCN_GFX11_GENERIC},
                                  .permutes_halves = true,
                                  .has_range_modes = true,
                                  .repeats_matrix_inputs = true};
inline constexpr Features k_rdna4{.generic = {"gfx12-generic", EF_AMDGPU_MACH_AMDGCN_GFX12_GENERIC},
                                  .has_block_ids_in_ttmp = true,
                                  .has_ieee_mode = false,
                                  .has_range_modes = true};

} // namespace families

struct Processor : Target, Features {};

#define GRIDTEST_PROCESSOR(name, NAME, family)                                                     \
  {{#name, llvm::ELF::EF_AMDGPU_MACH_AMDGCN_##NAME}, families::family}

/// The first that runs a generic target stands for it, and the first of all is the default.
inline constexpr Processor k_processors[] = {
    GRIDTEST_PROCESSOR(gfx942, GFX942, k_cdna3),   GRIDTEST_PROCESSOR(gfx90a, GFX90A, k_cdna2),
    GRIDTEST_PROCESSOR(gfx950, GFX950, k_cdna4),   GRIDTEST_PROCESSOR(gfx1030, GFX1030, k_rdna2),
    GRIDTEST_PROCESSOR(gfx1031, GFX1031, k_rdna2), GRIDTEST_PROCESSOR(gfx1032, GFX1032, k_rdna2),
    GRIDTEST_PROCESSOR(gfx1033, GFX1033, k_rdna2), GRIDTEST_PROCESSOR(gfx1034, GFX1034, k_rdna2),
    GRIDTEST_PROCESSOR(gfx1035, GFX1035, k_rdna2), GRIDTEST_PROCESSOR(gfx1036, GFX1036, k_rdna2),
    GRIDTEST_PROCESSOR(gfx1100, GFX1100, k_rdna3), GRIDTEST_PROCESSOR(gfx1101, GFX1101, k_rdna3),
    GRIDTEST_PROCESSOR(gfx1102, GFX1102, k_rdna3), GRIDTEST_PROCESSOR(gfx1103, GFX1103, k_rdna3),
    GRIDTEST_PROCESSOR(gfx1150, GFX1150, k_rdna3), GRIDTEST_PROCESSOR(gfx1151, GFX1151, k_rdna3),
    GRIDTEST_PROCESSOR(gfx1200, GFX1200, k_rdna4), GRIDTEST_PROCESSOR(gfx1201, GFX1201, k_rdna4),
};

#undef GRIDTEST_PROCESSOR

constexpr const Processor *find_processor(std::string_view name) {
  for (const Processor &processor : k_processors)
    if (processor.name == name || (processor.generic.name == name && !name.empty()))
      return &processor;
  return nullptr;
}

} // namespace gridtest::simulator::amdgcn
