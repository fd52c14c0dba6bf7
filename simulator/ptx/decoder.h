// Turns a function's statements into steps. Each family of instructions has a file that uses this.
//
// A family takes the modifiers that it understands. If any is left over, or an operand does not
// fit, the statement becomes a step that stops the launch by name, should it ever run.
#pragma once

#include "simulator/core/matrix.h"
#include "simulator/ptx/operation.h"
#include "simulator/ptx/program.h"

#include <algorithm>
#include <functional>
#include <span>

namespace gridtest::simulator::ptx {

class Decoder;

struct Family {
  std::string_view opcode;
  void (*decode)(Decoder &decoder);
};

std::span<const Family> arithmetic_families();
std::span<const Family> conversion_families();
std::span<const Family> memory_families();
std::span<const Family> atomic_families();
std::span<const Family> async_families();
std::span<const Family> lane_families();
std::span<const Family> matrix_families();
std::span<const Family> video_families();
std::span<const Family> control_families();

/// Decodes any statement that is a row of the table of operations, with its float modifiers.
void decode_operation(Decoder &decoder);

/// A function of one lane's words that is put together for one statement, where modifiers have too
/// many combinations for the table of operations.
using Rule = std::function<uint32_t(uint32_t a, uint32_t b, uint32_t c)>;

/// A step that all 32 lanes execute together, once they have all reached it, on any number of
/// words.
struct Collective {
  std::vector<Operand> sources = {}, results = {};
  std::function<void(Registers sources, Registers results)> run = {}; ///< May be empty.
  bool orders_memory = false;                                         ///< As `bar.warp.sync` does.
};

class Decoder {
public:
  Decoder(const Program &program, const Body &body, Mode mode, Routine &routine);
  void decode();

  const Program &program() const { return program_; }
  const Body &body() const { return body_; }
  Routine &routine() const { return routine_; }
  Mode mode() const { return mode_; }
  bool is_single() const { return ptx::is_single(mode_); }
  bool is_checked() const { return mode_ >= Mode::CheckedSingle; }

  // The statement.

  const Statement &statement() const { return *statement_; }
  Fact fact() const { return program_.fact(reinterpret_cast<uintptr_t>(statement_)); }
  std::string_view opcode() const { return opcode_; }
  bool take(std::string_view modifier);

  /// Takes the first of these that is there, and returns it; or an empty string.
  std::string_view take_any(std::initializer_list<std::string_view> modifiers);

  bool has(bool (*fits)(std::string_view modifier)) const {
    return std::ranges::any_of(modifiers_, fits);
  }
  std::string_view take_first(bool (*fits)(std::string_view modifier));

  /// 4 for `.v4`; 1 if there is no such modifier.
  unsigned take_vector();

  /// Takes the first modifier that is a type.
  Type take_type();
  std::optional<Rounding> take_rounding(bool to_integer = false);

  /// Takes all modifiers, and returns them with their dots.
  std::string take_rest();

  /// Refuses the statement if it has another number of arguments.
  void expect_arguments(size_t count);
  const Argument &argument(size_t index);

  /// The elements of a vector of `count`, or the argument itself if that is 1.
  std::span<const Argument> elements(const Argument &argument, size_t count);
  void refuse() { is_refused_ = true; }

  // Operands. Temporaries last until the statement ends.

  Operand source(const Argument &argument, Type type);
  Operand destination(const Argument &argument, Type type);
  Operand constant(uint64_t bits, unsigned bytes = 4);
  Operand temporary(unsigned bytes);
  Operand carry();
  unsigned register_bytes(const Argument &argument) const;
  /// Whether no other statement mentions a result.
  bool is_unused(const Argument &argument) const;

  /// Where a local variable or a parameter lies, in the frame or in a kernel's buffer.
  Slot slot_of(const Argument &local) const { return slots_[local.index]; }
  bool is_kernel_parameter(const Argument &argument) const;

  // Steps.

  /// The reference is valid until the next step is emitted.
  Instruction &emit(Handler handler);
  void apply(std::string_view operation, Operand result, std::span<const Operand> sources);
  void apply(std::string_view operation, Operand result, std::initializer_list<Operand> sources) {
    apply(operation, result, std::span(sources));
  }

  void apply(Rule rule, Operand result, std::initializer_list<Operand> sources);

  /// An operation, into a new temporary.
  Operand compute(std::string_view operation, std::initializer_list<Operand> sources);

  template <typename T> const T *own(T data) {
    const auto owned = std::make_shared<const T>(std::move(data));
    routine_.owned.push_back(owned);
    return owned.get();
  }

  // Control flow.

  uint32_t block_of(const Argument &label);

  /// Makes the last step the end of its block, with edges to `targets` and then to the next block.
  void end_block(std::span<const uint32_t> targets, bool goes_on);

private:
  struct Register {
    uint32_t first = ~uint32_t{0}; ///< The statements that mention it.
    uint32_t last = 0;
    bool is_brief = false; ///< Its row can serve another register after `last`.
    Operand row;
  };

  struct BasicBlock {
    uint32_t first_step = 0;
    uint32_t last_step = 0;
    uint32_t same_as = 0; ///< If it is empty: the block that follows.
    std::vector<uint32_t> successors;
  };

  struct Widening {
    Operand to;
    Operand from;
    bool is_signed;
  };

  bool lay_out_frame();
  void find_labels_and_lifetimes();
  void decode_statement(uint32_t index);
  void decode_unguarded();
  void release_rows(uint32_t index);
  void begin_block(uint32_t block);
  uint32_t new_block();
  void link();

  Operand new_row(unsigned bytes, bool may_reuse);
  Operand row_of(const Argument &argument, bool is_written);
  Operand address_of(const Argument &argument);

  const Program &program_;
  const Body &body_;
  const Mode mode_;
  Routine &routine_;

  std::vector<Slot> slots_;
  std::vector<Register> registers_;
  std::vector<Operand> free_rows_[2]; ///< Of 32-bit and of 64-bit elements.
  std::vector<std::pair<Operand, bool>> temporaries_;
  std::unordered_map<uint64_t, Operand> constants_[2];
  std::optional<Operand> carry_;

  std::vector<BasicBlock> blocks_;
  std::vector<uint32_t> block_at_; ///< For each statement that a branch leads to; otherwise 0.
  std::optional<uint32_t> open_block_;
  uint32_t cost_ = 0;

  const Statement *statement_ = nullptr;
  std::string_view opcode_;
  std::vector<std::string_view> modifiers_;
  std::vector<Widening> widenings_;
  bool is_refused_ = false;
};

// What the decoder itself needs from the families.
void emit_jump(Decoder &decoder, uint32_t block);
void emit_branch(Decoder &decoder, const Argument &condition, bool when, uint32_t block);
void emit_return(Decoder &decoder);
void emit_unsupported(Decoder &decoder);
void emit_note(Decoder &decoder);
Operand read_special(Decoder &decoder, std::string_view name, unsigned bytes);
Operand read_shared_address(Decoder &decoder, const Variable &variable, uint64_t offset);
Operand read_frame_address(Decoder &decoder, uint64_t offset, bool in_kernel_parameters);
void follow_undefined_before(Decoder &decoder); ///< The statement's own steps.
void follow_undefined_after(Decoder &decoder);
void count_line(Decoder &decoder);
void check_local_offset(Decoder &decoder);
void check_defined(Decoder &decoder, const Argument &argument);
void decode_warp_barrier(Decoder &decoder);
void emit_collective(Decoder &decoder, Collective collective);

/// Decodes a `cvt` that packs, or has a format below 16 bits or tf32. False if it is none of them.
bool decode_narrow_conversion(Decoder &decoder);
double scale_value(uint8_t pattern); ///< Of a ue8m0.

} // namespace gridtest::simulator::ptx
