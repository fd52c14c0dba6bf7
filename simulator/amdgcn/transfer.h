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

  MemoryOperand(Space space, Location vector, Location scalar, i32 offset, bool ordered)
      : space(space), vector(vector), scalar(scalar), offset(offset), ordered(ordered) {}
  /// `index` is the position of the address among the operands.
  MemoryOperand(Translation &x, Space space, size_t index);

  Step &emit(Translation &x, Handler one_lane, Handler many_lanes, AccessKind kind, unsigned bytes,
             Location result, Location data = {}, Location second_data = {}) const;
};

/// Checks the access of every active lane. The place of a lane in private memory is null.
bool locate_all(Wave &wave, const Step &step, u64 *addresses, std::byte **places,
                LaneMask &private_lanes);

/// Returns whether the policy is that of an atomic or a volatile access.
bool take_cache_policy(Translation &x);

struct Width;

/// What the mnemonic of a load or store says after its space, in any generation's order of words.
struct Form {
  const Width *width = nullptr;
  bool stores = false;
  bool is_half = false; ///< d16: it uses half a register.
  bool is_high = false;
  bool is_to_shared = false; ///< A load whose data goes to shared memory.
  unsigned pair_stride = 0;  ///< Not zero if it has two addresses: their unit, in elements.
  bool is_known = true;

  explicit Form(std::string_view name);

  unsigned bytes() const;
  unsigned registers() const { return (bytes() + 3) / 4; }
};

void emit_transfer(Translation &x, const Form &form, const MemoryOperand &address, Location data);

/// Calls `transfer` with whole registers for the operand at `index`, which may be half of one.
template <typename Transfer>
void with_data(Translation &x, const Form &form, size_t index, Transfer transfer) {
  const Operand data = x.operand(index, k_word);
  const bool is_high = form.is_high || data.is_high;
  if (form.stores || !form.is_half)
    return transfer(is_high ? x.high_half(data.location) : data.location);
  const Location loaded = x.temporary();
  transfer(loaded);
  x.deliver_half(loaded, data.location, is_high);
}

/// The second half of a load to shared memory. The lanes' data lie in a row, from M0 on.
void emit_store_at_m0(Translation &x, const Form &load, Location data, i32 offset);

struct Atomic {
  std::string_view names;
  unsigned bytes;
  u64 (*change)(u64 old, u64 data, u64 second); ///< Gives the new value.
  bool crosses_pcie = false;
};

/// Null if `name`, a mnemonic without its space, is not that of an atomic operation.
const Atomic *find_atomic(std::string_view name);
void translate_atomic(Translation &x, const Atomic &atomic, Space space);
/// A compare-exchange without `second` has its comparand in the registers after `data`.
void emit_atomic(Translation &x, const Atomic &atomic, const MemoryOperand &address,
                 Location result, Location data, std::optional<Location> second = std::nullopt);

} // namespace gridtest::simulator::amdgcn
