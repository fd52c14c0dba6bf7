// The translation of one instruction into steps, and the tools with which translators build them.
//
// A translator need not check for errors. The first refusal is kept, and replaces all the steps.
#pragma once

#include "simulator/amdgcn/processor.h"
#include "simulator/amdgcn/statement.h"
#include "simulator/amdgcn/table.h"

#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace gridtest::simulator {
struct Format;
}

namespace gridtest::simulator::amdgcn {

struct Translated {
  std::vector<Step> steps;
  std::shared_ptr<const void> plan;
  RegisterCount registers;
  u32 pair_distance = 0; ///< Between the addresses of an access that has two.
  /// What it may be to the table of facts, and the fence that it is if that says nothing.
  enum class Kind : u8 { Other, Access, NoOperation, Fence, Complement } kind = Kind::Other;
  Ordering fence;
  bool counts = false;     ///< Whether the last step counts instructions.
  bool ends_trace = false; ///< Whether the last step never goes on to the next.
  std::string refusal;     ///< What is not simulated. Empty if all is.
};

Translated translate(std::string_view text, const Processor &processor, Mode mode);

/// An operand, with the modifiers that are written on it.
struct Operand {
  Location location;
  unsigned registers = 1;
  bool negated = false;
  bool absolute = false;
  bool sign_extended = false;
  bool is_half = false; ///< Written with ".l" or ".h".
  bool is_high = false;
};

inline constexpr auto constant = Location::of_constant;
inline constexpr Type k_word = type_of<u32>();
inline constexpr Type k_double_word = type_of<u64>();

class Translation {
public:
  Translation(std::string_view text, const Processor &processor, Mode mode)
      : statement(text), processor(processor), mode(mode) {}

  Statement statement;
  const Processor &processor;
  const Mode mode;

  void refuse(std::string what);

  // Operands, by their position in the text. The type says how a constant is encoded.
  Operand operand(size_t index, Type type);
  /// Refuses modifiers.
  Location source(size_t index, Type type = k_word);
  Location target(size_t index) { return source(index); }
  /// An operand that is a plain number.
  i64 number(size_t index);
  /// The register `distance` after a location's first.
  Location following(Location location, unsigned distance, bool wide = false) const;

  /// VCC, EXEC or the like, as wide as the wave.
  Location lane_mask(u16 word) const { return Location::of_scalar(word, mode.lanes() == 64); }
  Location temporary(bool wide = false);
  Location temporaries(unsigned count); ///< The first of several in a row.

  /// The format that a mnemonic calls "fp8", "bf16" or the like. Null if there is none.
  const Format *format(std::string_view name) const;
  bool is_ieee() const { return processor.has_ieee_mode && mode.has(Mode::k_ieee); }
  bool nan_clamps_to_zero() const {
    return !processor.has_ieee_mode || mode.has(Mode::k_nan_clamps_to_zero);
  }

  /// The result is valid until the next step is added.
  Step &emit_either(Handler one_lane, Handler many_lanes, Location result = {},
                    std::initializer_list<Location> sources = {});
  Step &emit(Handler handler, Location result = {}, std::initializer_list<Location> sources = {}) {
    return emit_either(handler, handler, result, sources);
  }
  void emit(const Row &row, Location result, std::span<const Location> sources, Location flag = {});
  size_t step_count() const { return result_.steps.size(); }
  Step &step(size_t index) { return result_.steps[index]; }
  /// For `Step::plan`. An instruction may have one.
  const void *keep(std::shared_ptr<const void> plan) {
    return (result_.plan = std::move(plan)).get();
  }

  /// Runs a row of the table into a new temporary.
  Location apply(std::string_view name, std::initializer_list<Location> sources);

  /// Moves a temporary to a register. If it can, it has the step that made it write there instead.
  void deliver(Location value, Location to);
  /// The same for a 16-bit value, keeping the register's other half.
  void deliver_half(Location value, Location to, bool high);
  Location high_half(Location value);

  void is_a(Translated::Kind kind, Ordering fence = {}) {
    result_.kind = kind;
    result_.fence = fence;
  }
  void has_pair(u32 distance) { result_.pair_distance = distance; }
  void counts_instructions() { result_.counts = true; }
  void ends_trace() { result_.counts = result_.ends_trace = true; }

  // Steps that follow undefined values, if the wave is checked. See undefined.cpp.
  void track_result(const Row &row, Location result, std::span<const Location> sources,
                    Location flag);
  /// Before an access that uses its address, and `registers` of data.
  void track_access(Location address, Location data = {}, unsigned registers = 0);
  /// Around the step that was emitted last, which loads or stores.
  void track_transfer(Location data);
  void track_definition(Location result, unsigned registers);
  /// Before a branch on a mask or SCC, or a change of EXEC by a mask.
  void track_decision(Location condition, bool is_branch);

  /// Refuses the modifiers that nobody took.
  void check_modifiers();
  Translated finish() &&;

private:
  Step &add_step(Handler handler, Location result = {});
  Location parse_location(std::string_view text, Type type, unsigned &registers);
  Location row_location(unsigned row, bool wide) const;

  Translated result_;
  unsigned temporaries_ = 0;
  size_t steps_to_last_row_ = 0;
  bool writes_exec_ = false;
};

// The translators of instructions that are found by the start of their name.
void translate_packed(Translation &translation);
void translate_mixed(Translation &translation);
void translate_dual(Translation &translation, std::string_view second);
void translate_memory(Translation &translation);
void translate_scalar_load(Translation &translation);
void translate_scalar_float(Translation &translation);
void translate_buffer(Translation &translation);
void translate_mfma(Translation &translation);
void translate_wmma(Translation &translation);
void translate_narrow(Translation &translation);

/// As `translate_vector`, with another row than the mnemonic's.
void translate_vector_as(Translation &translation, std::string_view name);

Location with_sign(Translation &translation, Location value, Type type, bool absolute,
                   bool negated);

/// Moves lanes as the DPP modifiers say, and switches off those that may not write.
Location begin_dpp(Translation &translation, Location source, bool wide);
/// Makes lane 0 the only active one, whatever EXEC is.
void use_first_lane(Translation &translation);
/// Makes the active lanes those of EXEC again.
void restore_lanes(Translation &translation);

/// `v_mov_b32` while `s_set_gpr_idx_on` is in force.
void translate_indexed_move(Translation &translation);

/// The handler that follows a write to EXEC.
extern const Handler k_exec_written;

// The handlers with which loops end.
extern const Handler k_branch_on_scc[2]; ///< If it is 0, and if it is 1.
extern const Handler k_branch_if_any_lane;
extern const Handler k_drop_lanes[2]; ///< EXEC becomes source 0 without source 1. By wave size.

// Steps for a trace that no instruction asks for.
Step jump_step(); ///< To the step's own pc.
Step note_step(Note note);
Step counting_step(const uint64_t *counter); ///< Adds the active lanes to it.
Step fence_step(Ordering fence);
/// To follow the complement that has a fact about a local variable, or to precede it for an offset.
Step declaration_step(const Step &complement);
Step offset_step(const Step &complement, const protocol::Fact &fact);
Step failing_step(Termination ending, const std::string *text);

} // namespace gridtest::simulator::amdgcn
