// What the families of memory instructions share.
#pragma once

#include "simulator/ptx/decoder.h"

namespace gridtest::simulator::ptx {

/// A step's address is its first operand plus its immediate. The values of a vector follow.
inline constexpr unsigned k_first_value = 1;

inline bool is_private(Space space, uint64_t address) {
  return space == Space::Private ||
         (space == Space::Generic && address >> 32 == k_private_aperture >> 32);
}

uint64_t aperture_of(Space space);

/// Takes the state space, if there is one.
Space take_space(Decoder &decoder);

Ordering take_ordering(Decoder &decoder);

/// For the checkers: completes an access with what is known beyond its instruction.
void apply_facts(Decoder &decoder, Access &access);

/// Whether a volatile load is one by which a thread waits, as far as the code around it shows.
bool polls(const Body &body, const Statement &load);
/// Whether a load only makes the first guess for a compare-exchange.
bool is_checked_by_exchange(const Body &body, const Statement &load);

/// Cache hints change no result. Returns how many operands they add.
unsigned take_cache_hints(Decoder &decoder);

/// Fills in the address of a step that has its access, and is not yet emitted.
void take_address(Decoder &decoder, const Argument &address, Instruction &step);
void emit_as(Decoder &decoder, Handler handler, Instruction step);

/// Loads or stores consecutive values, for those of the active lanes that are in `lanes`. `step`
/// has the address, the space and the kind.
void emit_transfer(Decoder &decoder, Instruction step, Type type, std::span<const Operand> values,
                   Mask lanes = k_all_lanes);

/// Finds every lane's bytes. If it returns false the step must return.
bool locate_lanes(PtxWarp &warp, const Instruction *ip, const std::byte *rows, Mask mask,
                  std::byte **places);

} // namespace gridtest::simulator::ptx
