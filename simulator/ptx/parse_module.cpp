// Reads a module's directives, variables and function headers. Bodies are only skipped, since most
// of an image never runs.
#include "gridtest/shared_logic/nvidia_targets.h"
#include "simulator/core/arithmetic.h"
#include "simulator/ptx/syntax.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <set>
#include <unordered_set>

namespace gridtest::simulator::ptx {
namespace {

using enum Type::Kind;
using enum Token::Kind;

constexpr Type k_types[] = {
    {"b32", Bits, 4},     {"b64", Bits, 8},      {"b16", Bits, 2},     {"b8", Bits, 1},
    {"u32", Unsigned, 4}, {"u64", Unsigned, 8},  {"u16", Unsigned, 2}, {"u8", Unsigned, 1},
    {"s32", Signed, 4},   {"s64", Signed, 8},    {"s16", Signed, 2},   {"s8", Signed, 1},
    {"f32", Float, 4},    {"f64", Float, 8},     {"f16", Float, 2},    {"bf16", Bfloat, 2},
    {"f16x2", Packed, 4}, {"bf16x2", Packed, 4}, {"b128", Bits, 16},   {"pred", Predicate, 1}};

constexpr uint32_t k_max_alignment = 4096;

/// Reads `symbol`, `generic(symbol)`, either with an offset, and all that inside a byte mask.
void parse_address(Lexer &lexer, Variable &variable, uint8_t first_byte, uint8_t bytes) {
  const bool is_generic = lexer.accept("generic");
  if (is_generic)
    lexer.expect("(");
  const std::string_view symbol = lexer.expect(Word, "a symbol");
  if (is_generic)
    lexer.expect(")");
  const uint64_t addend = lexer.accept("+") || lexer.at("-") ? lexer.literal().bits : 0;
  variable.relocations.push_back({variable.initial.size(), symbol, addend, first_byte, bytes});
}

void parse_element(Lexer &lexer, Variable &variable, Type type) {
  uint64_t bits = 0;
  if (type.bytes > 8) {
    lexer.fail("a value is too wide");
  } else if (lexer.at(Word)) {
    parse_address(lexer, variable, 0, type.bytes);
  } else if (bits = type.encode(lexer.literal()); lexer.accept("(")) {
    parse_address(lexer, variable, std::countr_zero(bits) / 8 % 8, 1);
    lexer.expect(")");
    bits = 0;
  }
  for (unsigned byte = 0; byte < std::min<unsigned>(type.bytes, 8); ++byte)
    variable.initial.push_back(bits >> 8 * byte);
}

void parse_initial_value(Lexer &lexer, Variable &variable, Type type) {
  const bool is_list = lexer.accept("{");
  if (!lexer.at("}"))
    do {
      if (is_list && type.bytes == 1 && type.is_integer())
        lexer.take_plain_bytes(variable.initial);
      parse_element(lexer, variable, type);
    } while (is_list && lexer.accept(","));
  if (is_list)
    lexer.expect("}");
  if (variable.size == 0)
    variable.size = variable.initial.size();
  if (variable.initial.size() > variable.size || variable.space > StateSpace::Constant)
    lexer.fail("'" + std::string(variable.name) + "' cannot hold this value");
}

std::string unquoted(std::string_view text) {
  std::string result;
  for (size_t at = 1; at + 1 < text.size(); ++at) {
    unsigned code = 0;
    const std::string_view digits = text.substr(at + 1, 3);
    if (text[at] != '\\') {
      result += text[at];
    } else if (std::from_chars(digits.begin(), digits.end(), code, 8).ptr == digits.end()) {
      result += static_cast<char>(code);
      at += digits.size();
    } else {
      result += text[++at];
    }
  }
  return result;
}

using shared_logic::capability_of;

class ModuleParser {
public:
  ModuleParser(std::string_view text, Module &module) : lexer_(text, text), module_(module) {
    module.text = text;
  }

  std::string parse() {
    parse_header();
    while (!lexer_.at_end())
      parse_item();
    return lexer_.error();
  }

private:
  Unit &unit() { return module_.units.back(); }

  void parse_header() {
    module_.units.emplace_back();
    lexer_.expect(".version");
    const std::string_view version = lexer_.expect(Number, "a version");
    unsigned major = 0;
    const char *dot = std::from_chars(version.begin(), version.end(), major).ptr;
    if (version.end() - dot != 2 || *dot != '.' || major > 99)
      return lexer_.fail("the version is malformed");
    module_.version = std::max(module_.version, major * 10 + (dot[1] - '0'));
    lexer_.expect(".target");
    const std::string_view target = lexer_.expect(Word, "a target");
    if (module_.target.empty() || capability_of(target) > module_.capability())
      module_.target = target;
    while (lexer_.accept(","))
      lexer_.next();
    lexer_.expect(".address_size");
    lexer_.expect("64");
  }

  void parse_item() {
    linkage_ = {};
    while (lexer_.at(".visible") || lexer_.at(".weak") || lexer_.at(".common") ||
           lexer_.at(".extern"))
      linkage_ = lexer_.next();

    if (lexer_.at(".version")) {
      parse_header();
    } else if (lexer_.at(".func") || lexer_.at(".entry")) {
      parse_function();
    } else if (const auto space = state_space_named(lexer_.peek().text);
               space && *space <= StateSpace::Shared) {
      lexer_.next();
      Variable variable = parse_variable(lexer_, *space);
      variable.is_extern = linkage_ == ".extern";
      lexer_.expect(";");
      declare(module_.variables, std::move(variable),
              [](const Variable &v) { return !v.is_extern; });
    } else if (lexer_.accept(".alias")) {
      parse_alias();
    } else if (lexer_.accept(".file")) {
      parse_file();
    } else if (lexer_.accept(".section")) {
      const bool has_strings = lexer_.next() == ".debug_str";
      const std::string_view section = lexer_.skip_braces();
      if (has_strings)
        parse_strings(section);
    } else if (lexer_.accept(".pragma")) {
      skip_pragma();
    } else {
      lexer_.fail("expected a declaration");
    }
  }

  /// Each is a label and then bytes. They only name frames, so what cannot be read is left out.
  void parse_strings(std::string_view section) {
    Lexer lexer(module_.text, section);
    for (std::string *text = nullptr; !lexer.at_end();)
      if (lexer.at(Word))
        text = &unit().strings[lexer.next()];
      else if (!lexer.at(Number))
        lexer.next();
      else if (const uint64_t byte = lexer.integer(UINT8_MAX); text != nullptr && byte != 0)
        *text += static_cast<char>(byte);
  }

  template <typename Item, typename IsDefinition>
  void declare(std::vector<Item> &items, Item item, IsDefinition is_definition) {
    constexpr bool k_is_function = std::is_same_v<Item, Function>;
    item.unit = module_.units.size() - 1;
    const bool is_own = unit().own_symbols.contains(item.name) ||
                        (linkage_.empty() && !shared_here_.contains({item.unit, item.name}));
    if (!is_own)
      shared_here_.emplace(item.unit, item.name);
    const bool is_weak = linkage_ == ".weak" || linkage_ == ".common";
    const auto [found, is_new] =
        (is_own ? unit().own_symbols : module_.symbols)
            .try_emplace(item.name, Symbol{k_is_function, static_cast<uint32_t>(items.size())});
    const Symbol symbol = found->second;
    const bool defines = is_definition(item);
    const bool clashes = !is_new && (symbol.is_function != k_is_function ||
                                     (defines && is_definition(items[symbol.index])));
    if (clashes && symbol.is_function == k_is_function && !is_own && is_weak &&
        items[symbol.index].unit != item.unit)
      return;
    if (clashes && (is_own || symbol.is_function != k_is_function || weak_.erase(item.name) == 0))
      return lexer_.fail("'" + std::string(item.name) + "' is defined twice");
    if (defines && is_weak && !is_own)
      weak_.insert(item.name);
    if (is_new)
      items.push_back(std::move(item));
    else if (defines)
      items[symbol.index] = std::move(item);
  }

  std::vector<Variable> parse_parameters() {
    std::vector<Variable> parameters;
    if (!lexer_.accept("(") || lexer_.accept(")"))
      return parameters;
    do {
      const bool is_register = lexer_.accept(".reg");
      if (!is_register)
        lexer_.expect(".param");
      parameters.push_back(parse_variable(lexer_, StateSpace::Parameter));
      parameters.back().is_register = is_register;
    } while (lexer_.accept(","));
    lexer_.expect(")");
    return parameters;
  }

  void parse_function() {
    Function function;
    function.is_kernel = lexer_.next() == ".entry";
    if (!function.is_kernel)
      function.results = parse_parameters();
    function.name = lexer_.expect(Word, "a function's name");
    function.parameters = parse_parameters();
    while (lexer_.at(Directive))
      parse_tuning(function);
    function.is_defined = !lexer_.accept(";");
    if (function.is_defined)
      function.body = lexer_.skip_braces();
    for (const std::string_view space : {".global", ".const"})
      find_statics(function, space);
    declare(module_.functions, std::move(function), [](const Function &f) { return f.is_defined; });
  }

  /// They need memory when the module is loaded, long before the body is parsed.
  void find_statics(Function &function, std::string_view space) {
    const char *const begin = function.body.begin(), *const end = function.body.end();
    for (const char *at = begin;
         at != end && (at = static_cast<const char *>(
                           memmem(at, end - at, space.data(), space.size()))) != nullptr;
         ++at) {
      if (at != begin && std::string_view(" \t\n;{}").find(at[-1]) == std::string_view::npos)
        continue;
      Lexer lexer(module_.text, {at + space.size(), end});
      Variable variable = parse_variable(lexer, *state_space_named(space));
      variable.unit = module_.units.size() - 1;
      if (!lexer.error().empty())
        continue;
      function.statics[variable.name.data()] = module_.variables.size();
      module_.variables.push_back(std::move(variable));
    }
  }

  void parse_tuning(Function &function) {
    const std::string_view directive = lexer_.next();
    if (directive == ".pragma")
      return skip_pragma();
    uint32_t numbers[3] = {1, 1, 1};
    for (unsigned count = 0; count < 3 && lexer_.at(Number); ++count) {
      numbers[count] = lexer_.integer(1 << 20);
      lexer_.accept(",");
    }
    if (directive == ".maxntid")
      function.max_threads = uint64_t{numbers[0]} * numbers[1] * numbers[2];
    else if (directive == ".minnctapersm")
      function.min_blocks = numbers[0];
    else if (directive == ".reqntid")
      std::ranges::copy(numbers, function.required_threads);
    else if (directive == ".explicitcluster" || directive == ".reqnctapercluster")
      function.needs_clusters = true;
    else if (directive != ".noreturn" && directive != ".maxnreg" && directive != ".maxclusterrank")
      lexer_.fail("unknown directive '" + std::string(directive) + "'");
  }

  void skip_pragma() {
    do
      lexer_.expect(String, "a string");
    while (lexer_.accept(","));
    lexer_.expect(";");
  }

  void parse_alias() {
    const Symbol *alias = module_.find(lexer_.next(), module_.units.size() - 1);
    lexer_.expect(",");
    const Symbol *original = module_.find(lexer_.next(), module_.units.size() - 1);
    if (alias == nullptr || original == nullptr || !alias->is_function || !original->is_function)
      return lexer_.fail("an alias must name two declared functions");
    *const_cast<Symbol *>(alias) = *original;
    lexer_.expect(";");
  }

  void parse_file() {
    std::string &path = unit().files[lexer_.integer(UINT32_MAX)];
    path = unquoted(lexer_.expect(String, "a file's name"));
    if (lexer_.at(String)) {
      const std::string name = unquoted(lexer_.next());
      path = name.starts_with('/') ? name : path + "/" + name;
    }
    while (lexer_.accept(","))
      lexer_.literal();
  }

  Lexer lexer_;
  Module &module_;
  std::string_view linkage_;                                    ///< Of the item being read.
  std::set<std::pair<uint32_t, std::string_view>> shared_here_; ///< By unit.
  std::unordered_set<std::string_view> weak_; ///< Definitions that give way to another.
};

} // namespace

unsigned Module::capability() const { return capability_of(target); }

const Symbol *Module::find(std::string_view name, uint32_t unit) const {
  for (const auto *table : {&units[unit].own_symbols, &symbols})
    if (const auto found = table->find(name); found != table->end())
      return &found->second;
  return nullptr;
}

const Symbol *Module::find(std::string_view name) const {
  const Symbol *symbol = nullptr;
  for (uint32_t unit = 0; unit < units.size() && symbol == nullptr; ++unit)
    symbol = find(name, unit);
  return symbol;
}

uint64_t Type::encode(Literal literal) const {
  if (literal.kind == Literal::Kind::Integer)
    return kind == Predicate ? literal.bits != 0 : literal.bits;
  if (bytes == (literal.kind == Literal::Kind::Float ? 4 : 8))
    return literal.bits;
  const double value = literal.kind == Literal::Kind::Float
                           ? std::bit_cast<float>(static_cast<uint32_t>(literal.bits))
                           : std::bit_cast<double>(literal.bits);
  if (bytes == 2)
    return kind == Bfloat ? to_bfloat(value) : to_half(value);
  return bytes == 4 ? std::bit_cast<uint32_t>(static_cast<float>(value))
                    : std::bit_cast<uint64_t>(value);
}

std::optional<Type> type_named(std::string_view name) {
  const auto *found = std::ranges::find(k_types, name, &Type::name);
  return found == std::end(k_types) ? std::nullopt : std::optional(*found);
}

std::optional<StateSpace> state_space_named(std::string_view directive) {
  constexpr std::string_view k_names[] = {".global", ".const", ".shared", ".local", ".param"};
  const auto *found = std::ranges::find(k_names, directive);
  if (found == std::end(k_names))
    return std::nullopt;
  return static_cast<StateSpace>(found - std::begin(k_names));
}

Variable parse_variable(Lexer &lexer, StateSpace space) {
  Variable variable{.space = space};
  std::optional<Type> type;
  uint64_t elements = 1;
  bool describes_pointee = false;
  while (lexer.at(Directive)) {
    const std::string_view directive = lexer.next();
    if (directive == ".align") {
      const uint64_t alignment = lexer.integer(k_max_alignment);
      if (!std::has_single_bit(alignment))
        lexer.fail("an alignment must be a power of two");
      else if (!describes_pointee)
        variable.alignment = alignment;
    } else if (directive == ".attribute") {
      lexer.expect("(");
      lexer.expect(".managed");
      lexer.expect(")");
      variable.is_managed = true;
    } else if (directive == ".ptr") {
      describes_pointee = true;
    } else if (directive == ".v2" || directive == ".v4") {
      elements = directive[2] - '0';
    } else if (!describes_pointee || !state_space_named(directive)) {
      type = type_named(directive.substr(1));
      if (!type)
        lexer.fail("'" + std::string(directive) + "' is not a type");
    }
  }
  if (!type) {
    lexer.fail("expected a type");
    return variable;
  }
  variable.name = lexer.expect(Word, "a variable's name");
  variable.size = elements * type->bytes;
  variable.alignment = std::max<uint32_t>(variable.alignment, variable.size);
  while (lexer.accept("[")) {
    variable.size *=
        lexer.at("]") ? 0
                      : lexer.integer(k_max_variable_bytes / std::max<uint64_t>(variable.size, 1));
    lexer.expect("]");
  }
  if (lexer.accept("="))
    parse_initial_value(lexer, variable, *type);
  return variable;
}

std::string parse_module(std::string_view text, Module &module) {
  return ModuleParser(text, module).parse();
}

} // namespace gridtest::simulator::ptx
