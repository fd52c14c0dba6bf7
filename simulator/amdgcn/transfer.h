// What the memory instructions share: addresses, and the operands as the text gives them.
//
// In a step, sources 0 and 1 are the vector and the scalar part of the address and `detail` is its
// offset. Sources 2 and 3 are data.
#pragma once

#include "simulator/amdgcn/translation.h"

namespace gridtest::simulator::amdgcn {

/// Shared and private addresses have 32 bits, and wrap.
constexpr bool is_narrow(Space space) { return space == Space::Shared || space == Space::Private; }

[[gnu::always_inline]] inline u64 address_of(const Wave &wave, const Step &step, unsigned lane,
                                             Space space) {
  const u32 *row = &wave.words[lane];
  const u32 low = row[step.source[0].word[0]];
  if (is_narrow(space))
    return low + wave.read32(step.source[1], 0) + static_cast<u32>(step.detail);
  return (u64{row[step.source[0].word[1]]} << 32 | low) + wave.read64(step.source[1], 0) +
         static_cast<u64>(i64{step.detail});
}

constexpr bool is_private(u64 generic_address) {
  return generic_address >> 32 == k_private_aperture >> 32;
}

/// The address that a memory instruction's text gives.
struct MemoryOperand {
  Space space;
  Location vector;
  Location scalar;
  i32 offset;
  bool ordered; ///< Whether the cache policy is that of an atomic or a volatile access.

  /// `index` is the position of the address among the operands.
  MemoryOperand(Translation &x, Space space, size_t index);

  Step &emit(Translation &x, Handler one_lane, Handler many_lanes, AccessKind kind, unsigned bytes,
             Location result, Location data = {}, Location second_data = {}) const;
};

/// Checks the access of every active lane. The place of a lane in private memory is null.
bool locate_all(Wave &wave, const Step &step, u64 *addresses, std::byte **places,
                LaneMask &private_lanes);

/// False if `name`, a mnemonic without its space, is not that of an atomic operation.
bool translate_atomic(Translation &x, Space space, std::string_view name);

} // namespace gridtest::simulator::amdgcn
