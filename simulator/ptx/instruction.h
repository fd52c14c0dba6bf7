// A decoded function: an array of small steps, each of which calls the next.
//
// A statement becomes one step or a few. Every register is a row with an element for each lane:
// `uint64_t` for 64-bit registers, `uint32_t` for all others. A narrow value is read from the low
// bits of its element, and a predicate is 0 or 1.
#pragma once

#include "simulator/core/access.h"
#include "simulator/core/lanes.h"
#include "simulator/ptx/syntax.h"

#include <memory>
#include <type_traits>

namespace gridtest::simulator::ptx {

class PtxWarp;
struct Instruction;

inline constexpr unsigned k_lanes = 32;

using Mask = uint32_t;
inline constexpr Mask k_all_lanes = ~Mask{0};

/// Runs a step for the lanes of `mask`, on the registers that end at `rows`. It then tail-calls the
/// next step, or hands its lanes back to the warp and returns.
using Handler = void (*)(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask);

/// A row: a register, as a negative offset from the end of the frame's rows, or else a constant,
/// as its address.
struct Operand {
  intptr_t where = 0;

  template <typename Element> Element *in(const std::byte *rows) const {
    return reinterpret_cast<Element *>(where + (reinterpret_cast<intptr_t>(rows) & where >> 63));
  }
};

/// The element of a row that holds a `T`.
template <typename T> using Element = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <typename T> [[gnu::always_inline]] inline T from_element(Element<T> bits) {
  if constexpr (std::is_floating_point_v<T>)
    return std::bit_cast<T>(bits);
  else
    return static_cast<T>(bits);
}

template <typename T> [[gnu::always_inline]] inline Element<T> to_element(T value) {
  if constexpr (std::is_floating_point_v<T>)
    return std::bit_cast<Element<T>>(value);
  else
    return static_cast<Element<T>>(value); // NOLINT(bugprone-signed-char-misuse): it must extend.
}

/// How many orders of blocks there are to choose from; see block_order.h.
inline constexpr unsigned k_orders = 2;

/// A way to the start of a basic block. Of a warp's divergent lanes, those of lowest rank run
/// first.
struct Edge {
  const Instruction *target = nullptr;
  uint32_t rank[k_orders] = {};
  bool is_backward = false; ///< To the head of a loop.
};

struct Instruction {
  /// A step that has more keeps a list of them in its data.
  static constexpr unsigned k_operands = 5;

  Handler run = nullptr;
  Operand operands[k_operands];
  uint64_t immediate = 0;
  const void *data = nullptr;  ///< Owned by the routine, or static.
  const Edge *edges = nullptr; ///< Of a step that ends a block.
  const Statement *statement = nullptr;
  Access access;
  uint8_t count = 0;
  uint16_t cost = 0; ///< Of a step that ends a block: how many statements the block has.

  template <typename T> const T &data_as() const { return *static_cast<const T *>(data); }
};

#define GRIDTEST_PTX_GO_TO(instruction)                                                            \
  [[clang::musttail]] return (instruction)->run(warp, instruction, rows, mask)
#define GRIDTEST_PTX_NEXT GRIDTEST_PTX_GO_TO(ip + 1)

/// What a function is decoded for.
enum class Mode : uint8_t {
  Single, ///< Blocks of one thread. Rows have one element.
  Warp,   ///< Rows have an element for each lane.
  // The same, with what the checkers need.
  CheckedSingle,
  CheckedWarp,
};
inline constexpr unsigned k_modes = 4;

constexpr Mode mode_for(uint64_t threads, bool is_checked) {
  return static_cast<Mode>((threads == 1 ? 0 : 1) + (is_checked ? 2 : 0));
}

constexpr bool is_single(Mode mode) { return mode == Mode::Single || mode == Mode::CheckedSingle; }

/// A variable in a frame's private memory.
struct Slot {
  uint32_t offset = 0;
  uint32_t size = 0;
};

/// A frame's private memory holds: a link, which nothing may touch; the arguments of the calls that
/// it makes; its own results and parameters; its local variables; and what it has from `alloca`.
struct Routine {
  static constexpr uint32_t k_link_bytes = 16;

  const Function *function = nullptr;
  std::string error; ///< If not empty, there is no code.
  std::vector<Instruction> code;
  std::vector<Edge> edges;
  std::vector<const Statement *> refused;
  uint32_t row_bytes = 0;
  uint32_t registers = 0;

  std::vector<Slot> results;
  std::vector<Slot> parameters; ///< A kernel's are in the launch's buffer instead.
  uint32_t frame_bytes = k_link_bytes;
  uint32_t frame_alignment = 8;
  uint32_t addressable_from = k_link_bytes; ///< No pointer can be to the bytes before this.
  uint32_t locals_from = k_link_bytes;
  bool has_alloca = false;
  bool takes_parameter_address = false;

  std::vector<std::shared_ptr<const void>> owned; ///< Constant rows, and the steps' data.
};

} // namespace gridtest::simulator::ptx
