// A PTX module as it is written. Function bodies are parsed only when somebody asks for them.
//
// All names are views into the module's text.
#pragma once

#include "simulator/core/launch.h"
#include "simulator/ptx/lexer.h"

#include "llvm/Support/Allocator.h"

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace gridtest::simulator::ptx {

struct Type {
  enum class Kind : uint8_t { Bits, Unsigned, Signed, Float, Bfloat, Packed, Predicate };

  std::string_view name;
  Kind kind = Kind::Bits;
  uint8_t bytes = 0;

  bool is_signed() const { return kind == Kind::Signed; }
  bool is_integer() const { return kind <= Kind::Signed; }

  /// The bits that a literal stands for in this type.
  uint64_t encode(Literal literal) const;
};

/// From a name without its dot.
std::optional<Type> type_named(std::string_view name);

enum class StateSpace : uint8_t { Global, Constant, Shared, Local, Parameter };

/// Bytes of an initial value that come from a symbol's address.
struct Relocation {
  uint64_t offset;
  std::string_view symbol;
  uint64_t addend;
  uint8_t first_byte; ///< Of the address.
  uint8_t bytes;
};

struct Variable {
  std::string_view name;
  StateSpace space = StateSpace::Global;
  bool is_extern = false;
  bool is_managed = false;
  bool is_register = false; ///< A parameter that the function's body names as a register.
  uint32_t unit = 0;
  uint32_t alignment = 1;
  uint64_t size = 0;
  std::vector<uint8_t> initial; ///< Zeros follow.
  std::vector<Relocation> relocations;
};

struct Function {
  std::string_view name;
  bool is_kernel = false;
  bool is_defined = false;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  uint64_t max_threads = 0;          ///< From .maxntid; 0 without it.
  uint32_t min_blocks = 0;           ///< From .minnctapersm; 0 without it.
  uint32_t required_threads[3] = {}; ///< From .reqntid; 0 without it.
  bool needs_clusters = false;
  uint32_t unit = 0;
  std::string_view body;
  /// The global and constant variables that the body declares, by where their names stand.
  std::map<const char *, uint32_t> statics = {};
};

struct Symbol {
  bool is_function;
  uint32_t index;
};

/// What one compilation wrote. A linked module's text is several of these, one after another.
struct Unit {
  std::unordered_map<std::string_view, Symbol> own_symbols; ///< Those that no other unit sees.
  std::map<uint32_t, std::string> files;
  std::unordered_map<std::string_view, std::string> strings; ///< Of .debug_str, by label.
};

struct Module {
  std::string_view text;
  unsigned version = 0; ///< 73 for PTX 7.3.
  std::string_view target;
  std::vector<Variable> variables;
  std::vector<Function> functions;
  std::unordered_map<std::string_view, Symbol> symbols; ///< Those that units share.
  std::vector<Unit> units;

  /// 75 for sm_75; 0 if the target is none.
  unsigned capability() const;

  /// What a name means in a unit, or null.
  const Symbol *find(std::string_view name, uint32_t unit) const;
  /// The same for the host, which sees every unit's.
  const Symbol *find(std::string_view name) const;
};

struct Argument {
  enum class Kind : uint8_t {
    Register,
    Literal,
    Sink,     ///< `_`
    Special,  ///< Any other name with a `%`.
    Variable, ///< Of the module.
    Local,    ///< Of `Body::variables`.
    Function,
    Label,
    Address, ///< `[base + offset]`, with the base as its one part.
    List,    ///< In braces or parentheses.
    Pair,    ///< `p|q`
  };

  Kind kind = Kind::Sink;
  bool negated = false; ///< By `!` or `-`.
  uint32_t index = 0;   ///< Into the table that `kind` implies.
  Literal literal;      ///< Also the offset that follows a name or a base.
  std::string_view name;
  std::string_view selector; ///< What follows a register in a video instruction: "b0", "h10".
  std::span<const Argument> parts;
};

/// A line of source, perhaps in a function that was inlined.
struct Location {
  uint32_t file = 0;
  uint32_t line = 0;
  std::string_view function = {}; ///< If it was inlined: the label of its name.
  const Location *inlined_at = nullptr;
};

struct Statement {
  std::string_view mnemonic; ///< With its modifiers: "ld.global.b32".
  const Argument *guard = nullptr;
  std::span<const Argument> arguments;
  const Function *function = nullptr;
  const Location *location = nullptr;
  uint32_t line = 0; ///< These two as written, since they lead to the statement's fact.
  uint32_t column = 0;
};

struct Label {
  uint32_t statement = 0;        ///< The one that it stands before.
  bool is_code = true;           ///< Otherwise it names a prototype or a list of targets.
  std::vector<Argument> targets; ///< Of .branchtargets.
};

struct Body {
  std::vector<uint8_t> register_bytes;
  /// The function's results, then its parameters, then what the body declares.
  std::vector<Variable> variables;
  /// For each of those, the outermost nested scope around it, or 0. Such scopes never overlap.
  std::vector<uint32_t> variable_scopes;
  std::vector<Label> labels;
  std::vector<Statement> statements;
  llvm::BumpPtrAllocator storage; ///< Of the statements' arguments and locations.
};

/// The most that one variable may hold.
inline constexpr uint64_t k_max_variable_bytes = uint64_t{1} << 34;

// These return the first error, or an empty string.
std::string parse_module(std::string_view text, Module &module);
std::string parse_body(const Module &module, const Function &function, Body &body);

/// The state space that a directive such as ".shared" names.
std::optional<StateSpace> state_space_named(std::string_view directive);

/// Reads what follows a state space: alignment, type, name, dimensions and initial value.
Variable parse_variable(Lexer &lexer, StateSpace space);

} // namespace gridtest::simulator::ptx
