// Values that nothing has defined, which --check uninit follows until they are used.
//
// An instruction set follows them through its registers. The core follows them through the stack,
// and the checker through shared memory. Wherever a value is partly defined it counts as defined,
// since compilers pack, widen and copy what the source never looks at.
#pragma once

#include "simulator/core/lanes.h"

#include <span>
#include <vector>

namespace gridtest::simulator {

enum class Origin : uint8_t {
  Stack,   ///< A read of a part of the stack that nothing wrote.
  Local,   ///< The plugin's mark on a variable that is declared without a value.
  Memory,  ///< A read of shared or allocated memory that nothing wrote.
  Shuffle, ///< From a lane that is not active.
};

/// The lanes in which one register or word is undefined, and why it is in one of them.
struct Undefined {
  LaneMask lanes = 0;
  uint64_t pc = 0;
  Origin origin = Origin::Stack;
  bool is_computed = false; ///< Rather than only moved.

  Undefined only(LaneMask kept) const { return {lanes & kept, pc, origin, is_computed}; }

  void add(const Undefined &other) {
    if (other.lanes != 0)
      *this = {lanes | other.lanes, other.pc, other.origin, other.is_computed};
  }

  /// The `written` lanes become those of `value`.
  void assign(LaneMask written, const Undefined &value) {
    lanes &= ~written;
    add(value.only(written));
  }
};

/// Whether `x & mask` takes a field out of `x`. Any other mask makes room for a defined field.
constexpr bool extracts_field(uint64_t mask) {
  return mask != 0 && (std::has_single_bit(mask) || std::has_single_bit(mask + 1));
}

/// One for every four bytes of an access, from its first on.
inline constexpr unsigned k_most_words_moved = 16;

/// The undefined bytes of a warp's stacks. All are at first.
class UndefinedStack {
public:
  void clear();

  /// Adds to `words` the lanes in which all of a word's bytes are undefined. `pc` is the load's.
  void load(LaneMask lanes, uint64_t offset, unsigned size, uint64_t pc, Undefined *words);
  void store(LaneMask lanes, uint64_t offset, unsigned size, const Undefined *words);

  void fill(LaneMask lanes, uint64_t begin, uint64_t end, bool is_defined);
  void copy(LaneMask lanes, uint64_t to, uint64_t from, uint64_t size);

private:
  /// False for what no stack holds.
  bool reach(uint64_t end);

  std::vector<LaneMask> bytes_;
  std::vector<Undefined> reasons_; ///< For each word, and those of its lanes that were stored so.
};

} // namespace gridtest::simulator
