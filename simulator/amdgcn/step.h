// The form in which instructions run.
//
// An instruction is translated into a few steps, most often one: its modifiers become steps of
// their own before and after the operation, which therefore knows nothing of them. A step's handler
// ends by jumping to the next one's. Steps form traces, which have one entry and end at a branch.
#pragma once

#include "simulator/core/access.h"

#include <cstdint>
#include <string>
#include <vector>

namespace gridtest::simulator::amdgcn {

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i8 = int8_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;
using f32 = float;
using f64 = double;

class Wave;
struct Step;
struct Trace;

// All of a wave's registers are words of one array, so that an operand is read without a branch.
// Scalars come first, under their hardware numbers. Then come rows, with one word for each lane.
inline constexpr u16 k_scalar_registers = 106;
inline constexpr u16 k_vcc = 106;
inline constexpr u16 k_ttmp = 108; ///< The first of the trap handler's 16.
inline constexpr u16 k_m0 = 124;
inline constexpr u16 k_exec = 126;
inline constexpr u16 k_scc = 128;
inline constexpr u16 k_spare = 129; ///< A temporary.
inline constexpr u16 k_zero = 192;  ///< A row that stays zero.
inline constexpr u16 k_sink = 256;  ///< A row for results that nobody wants.
inline constexpr u16 k_first_row = 320;

// Rows from `k_first_row` on.
inline constexpr unsigned k_vector_registers = 256;
inline constexpr unsigned k_temporary_rows = 64;
inline constexpr unsigned k_first_vector_row = k_temporary_rows;
inline constexpr unsigned k_first_accumulator_row = k_first_vector_row + k_vector_registers;
inline constexpr unsigned k_rows = k_first_accumulator_row + k_vector_registers;

/// Where a value of up to 64 bits is. Each half is a word, XORed with a constant. Only a scalar
/// has a constant that is not zero.
struct Location {
  u32 constant[2] = {0, 0};
  u16 word[2] = {k_zero, k_zero};
  u32 lane_mask = 0; ///< ANDed with the lane to give its place in a row: 0 for a scalar.

  bool is_vector() const { return lane_mask != 0; }
  Location half(unsigned index) const {
    return {{constant[index], 0}, {word[index], k_zero}, lane_mask};
  }
  static Location of_constant(u64 value) {
    return {.constant = {static_cast<u32>(value), static_cast<u32>(value >> 32)}};
  }
  static Location of_scalar(u16 word, bool wide) {
    return {.word = {word, wide ? static_cast<u16>(word + 1) : k_zero}};
  }
};

/// Stands for the lane when the number of active lanes is not one.
inline constexpr unsigned k_many_lanes = 64;

/// `lane` is the only active lane, or `k_many_lanes`.
using Handler = void (*)(Wave &wave, const Step *step, unsigned lane);

struct Step {
  Handler run[2] = {}; ///< For one active lane, and for any other number.
  u16 result[2] = {k_sink, k_sink};
  u16 flag[2] = {k_sink, k_sink}; ///< For a second result of one bit for each lane, or SCC.
  Location source[4];
  u32 pc = 0;       ///< The instruction's offset in the code object.
  i32 detail = 0;   ///< An address's offset, a branch's distance, or the like.
  u8 size = 0;      ///< Of the instruction, in bytes.
  Access access;    ///< Of a memory instruction.
  u16 executed = 0; ///< For a step that counts: instructions since the last one that did.
  union {
    mutable const Trace *link[2] = {}; ///< A branch's successors once known: not taken, taken.
    u64 (*function)(u64, u64, u64);    ///< The varying part of a shared handler.
    const void *plan;                  ///< For what does not fit here. The translation keeps it.
    const std::string *text;           ///< What a step that fails says.
  };
};

/// All that a translation depends on besides the machine code. A wave that changes its mode moves
/// to other traces, so no handler has to look at it.
struct Mode {
  static constexpr u32 k_register_bits = 0x3ff; ///< These are as in the MODE register.
  static constexpr u32 k_nan_clamps_to_zero = 1U << 8;
  static constexpr u32 k_ieee = 1U << 9;
  static constexpr unsigned k_indexing_shift = 12; ///< Four bits: which operands M0 indexes.
  static constexpr u32 k_wave32 = 1U << 16;
  static constexpr u32 k_is_checked = 1U << 17;

  u32 bits = 0;

  bool has(u32 flag) const { return (bits & flag) != 0; }
  unsigned lanes() const { return has(k_wave32) ? 32 : 64; }
  unsigned indexing() const { return bits >> k_indexing_shift & 15; }
  // `float` has settings of its own; the other two formats share theirs.
  unsigned rounding(unsigned width) const { return bits >> (width == 32 ? 0 : 2) & 3; }
  bool flushes_inputs(unsigned width) const { return !has(width == 32 ? 0x10 : 0x40); }
  bool flushes_results(unsigned width) const { return !has(width == 32 ? 0x20 : 0x80); }
};

/// How many registers of each kind code uses, or a kernel has.
struct RegisterCount {
  u16 vectors = 0;
  u16 accumulators = 0;
};

struct Trace {
  u64 key = 0;
  RegisterCount registers;
  std::vector<Step> steps;

  Mode mode() const { return {static_cast<u32>(key >> 32)}; }
  static u64 key_of(u32 pc, Mode mode) { return u64{mode.bits} << 32 | pc; }
};

} // namespace gridtest::simulator::amdgcn
