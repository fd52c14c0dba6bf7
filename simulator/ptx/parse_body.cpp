// Reads a function's body into statements, and resolves every name in them.
//
// Braces open a scope for registers, variables and labels alike. A label may be used before it is
// defined, so names that are unknown when they are met are looked up again at the end.
//
// Two forms are rewritten here, so that nothing else need know them. A vector or 128-bit register
// becomes a list of plain ones, and a register that is passed in a call goes through a parameter.
#include "simulator/ptx/syntax.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace gridtest::simulator::ptx {
namespace {

using Kind = Argument::Kind;

constexpr uint64_t k_max_registers = 1 << 22;
constexpr unsigned k_max_nesting = 64;

class BodyParser {
public:
  BodyParser(const Module &module, const Function &function, Body &body)
      : module_(module), function_(function), body_(body),
        lexer_(module.text, function.is_defined ? function.body : module.text.substr(0, 0)) {}

  std::string parse() {
    scopes_.push_back({});
    body_.statements.reserve(std::ranges::count(function_.body, ';'));
    for (const auto *list : {&function_.results, &function_.parameters})
      for (const Variable &variable : *list)
        declare(variable);
    for (uint32_t index = 0; index < body_.variables.size(); ++index)
      if (body_.variables[index].is_register)
        declare_register_parameter(index);
    while (!lexer_.at_end())
      parse_item();
    store_results({.function = &function_});
    for (const auto &[argument, scope] : forward_references_)
      resolve_label(*argument, scope);
    for (size_t label = 0; label < body_.labels.size(); ++label)
      for (Argument &target : body_.labels[label].targets)
        resolve_label(target, label_scopes_[label]);
    return lexer_.error();
  }

private:
  struct Name {
    Kind kind;
    uint32_t index;
    uint32_t count = 0; ///< Of registers declared as `%r<count>`.
    uint32_t width = 1; ///< How many plain registers each stands for.
  };

  struct Scope {
    uint32_t parent = 0;
    uint32_t outermost = 0;
    unsigned depth = 0;
    std::vector<std::pair<std::string_view, Name>> ranges;
  };

  using Arguments = llvm::SmallVector<Argument, 8>;

  /// A copy that lasts as long as the body.
  std::span<Argument> keep(llvm::ArrayRef<Argument> arguments) {
    Argument *const kept = body_.storage.Allocate<Argument>(arguments.size());
    return {kept, std::uninitialized_copy(arguments.begin(), arguments.end(), kept)};
  }

  const Location *keep_location(const Location &location) {
    return new (body_.storage) Location(location);
  }

  void parse_item() {
    if (lexer_.accept("{")) {
      const auto number = static_cast<uint32_t>(scopes_.size());
      const Scope &outer = scopes_[scope_];
      if (outer.depth == k_max_nesting)
        return lexer_.fail("scopes are nested too deeply");
      scopes_.push_back({scope_, scope_ == 0 ? number : outer.outermost, outer.depth + 1, {}});
      scope_ = number;
    } else if (lexer_.accept("}")) {
      scope_ = scopes_[scope_].parent;
    } else if (lexer_.at(Token::Kind::Directive)) {
      parse_directive();
    } else if (!lexer_.accept(";")) {
      parse_statement();
    }
  }

  void parse_directive() {
    const std::optional<StateSpace> space = state_space_named(lexer_.peek().text);
    if (lexer_.accept(".loc")) {
      parse_location();
    } else if (lexer_.accept(".reg")) {
      parse_registers();
    } else if (lexer_.accept(".pragma")) {
      skip_to_semicolon();
    } else if (space && *space >= StateSpace::Shared) {
      lexer_.next();
      declare(parse_variable(lexer_, *space));
      lexer_.expect(";");
    } else if (space) {
      lexer_.next();
      const std::string_view name = parse_variable(lexer_, *space).name;
      if (const auto found = function_.statics.find(name.data()); found != function_.statics.end())
        names_[{scope_, name}] = {Kind::Variable, found->second};
      lexer_.expect(";");
    } else {
      lexer_.fail("a function cannot hold this directive");
    }
  }

  using Position = std::array<uint32_t, 3>; ///< File, line and column.

  Position parse_position() {
    Position position{};
    for (uint32_t &number : position)
      number = lexer_.at(Token::Kind::Number) ? lexer_.integer(UINT32_MAX) : 0;
    return position;
  }

  const Location *&latest_at(const Position &position) {
    return locations_[{uint64_t{position[0]} << 32 | position[1], position[2]}];
  }

  /// `inlined_at` names a position whose own `.loc` came before, and says where that was inlined.
  void parse_location() {
    const Position position = parse_position();
    Location location{position[0], position[1]};
    if (lexer_.accept(",") && lexer_.accept("function_name")) {
      location.function = lexer_.expect(Token::Kind::Word, "a label");
      if (lexer_.accept("+")) {
        lexer_.literal();
        location.function = {};
      }
      lexer_.expect(",");
      lexer_.expect("inlined_at");
      const Position caller = parse_position();
      const Location *&known = latest_at(caller);
      if (known == nullptr)
        known = keep_location({caller[0], caller[1]});
      location.inlined_at = known;
    }
    position_ = position;
    // Code that the back end made up, such as the loop for a memcpy, keeps the line before it.
    if (location.line != 0)
      location_ = latest_at(position) = keep_location(location);
  }

  void skip_to_semicolon() {
    while (!lexer_.at_end() && lexer_.next() != ";") {
    }
  }

  void declare(const Variable &variable) {
    names_[{scope_, variable.name}] = {Kind::Local, static_cast<uint32_t>(body_.variables.size())};
    body_.variables.push_back(variable);
    body_.variable_scopes.push_back(scopes_[scope_].outermost);
  }

  /// Adds a copy between a register or literal and a parameter, with the guard and line of `like`.
  void add_transfer(Statement like, bool is_load, const Argument &value, uint32_t variable) {
    constexpr std::string_view k_mnemonics[][4] = {
        {"st.param.b8", "st.param.b16", "st.param.b32", "st.param.b64"},
        {"ld.param.b8", "ld.param.b16", "ld.param.b32", "ld.param.b64"}};
    like.mnemonic = k_mnemonics[is_load][std::countr_zero(body_.variables[variable].size) % 4];
    const Argument address{.kind = Kind::Address,
                           .parts = keep(Argument{.kind = Kind::Local, .index = variable})};
    like.arguments = is_load ? keep({value, address}) : keep({address, value});
    body_.statements.push_back(like);
  }

  void declare_register_parameter(uint32_t variable) {
    const Argument value{.kind = Kind::Register,
                         .index = static_cast<uint32_t>(body_.register_bytes.size())};
    body_.register_bytes.push_back(std::min<uint64_t>(body_.variables[variable].size, 16));
    names_[{0, body_.variables[variable].name}] = {Kind::Register, value.index};
    if (variable < function_.results.size())
      register_results_.emplace_back(variable, value);
    else
      add_transfer({.function = &function_}, true, value, variable);
  }

  void store_results(const Statement &like) {
    for (const auto &[variable, value] : register_results_)
      add_transfer(like, false, value, variable);
  }

  void add_call(const Statement &call, llvm::MutableArrayRef<Argument> arguments) {
    std::vector<std::pair<uint32_t, Argument>> results;
    for (Argument &list : arguments) {
      const std::span<Argument> parts = keep({list.parts.data(), list.parts.size()});
      list.parts = parts;
      for (Argument &part : parts) {
        if (part.kind != Kind::Register && part.kind != Kind::Literal)
          continue;
        const auto variable = static_cast<uint32_t>(body_.variables.size());
        const unsigned size = part.kind == Kind::Register ? body_.register_bytes[part.index]
                              : part.literal.kind == Literal::Kind::Float ? 4
                                                                          : 8;
        declare({.space = StateSpace::Parameter, .alignment = size, .size = size});
        const Argument value = std::exchange(part, {.kind = Kind::Local, .index = variable});
        if (&list == arguments.data())
          results.emplace_back(variable, value);
        else
          add_transfer(call, false, value, variable);
      }
    }
    add(call, arguments);
    for (const auto &[variable, value] : results)
      add_transfer(call, true, value, variable);
  }

  void add(const Statement &statement, llvm::ArrayRef<Argument> arguments) {
    const std::span<Argument> kept = keep(arguments);
    for (Argument &argument : kept)
      if (argument.kind == Kind::Label)
        forward_references_.emplace_back(&argument, scope_);
    body_.statements.emplace_back(statement).arguments = kept;
  }

  void parse_registers() {
    const uint32_t elements = lexer_.accept(".v2") ? 2 : lexer_.accept(".v4") ? 4 : 1;
    const std::string_view directive = lexer_.expect(Token::Kind::Directive, "a type");
    const std::optional<Type> type = type_named(directive.substr(directive.empty() ? 0 : 1));
    if (!type)
      return lexer_.fail("'" + std::string(directive) + "' is not a register's type");
    do {
      const std::string_view name = lexer_.expect(Token::Kind::Word, "a register's name");
      Name declared{Kind::Register, static_cast<uint32_t>(body_.register_bytes.size()), 1,
                    elements * (type->bytes == 16 ? 2 : 1)};
      if (lexer_.accept("<")) {
        declared.count =
            lexer_.integer(k_max_registers - std::min<uint64_t>(declared.index, k_max_registers));
        lexer_.expect(">");
        scopes_[scope_].ranges.emplace_back(name, declared);
      } else {
        names_[{scope_, name}] = declared;
      }
      body_.register_bytes.resize(declared.index + declared.count * declared.width,
                                  std::min<uint8_t>(type->bytes, 8));
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  void parse_label(std::string_view name) {
    Label label{static_cast<uint32_t>(body_.statements.size()), true, {}};
    if (lexer_.accept(".branchtargets")) {
      label.is_code = false;
      do
        label.targets.push_back(
            {.kind = Kind::Label, .name = lexer_.expect(Token::Kind::Word, "a label")});
      while (lexer_.accept(","));
    } else if (lexer_.accept(".callprototype") || lexer_.accept(".calltargets")) {
      label.is_code = false;
      skip_to_semicolon();
    }
    const Name declared{Kind::Label, static_cast<uint32_t>(body_.labels.size())};
    if (!names_.try_emplace({scope_, name}, declared).second)
      lexer_.fail("'" + std::string(name) + "' is defined twice");
    body_.labels.push_back(std::move(label));
    label_scopes_.push_back(scope_);
  }

  void parse_statement() {
    Statement statement{.function = &function_,
                        .location = location_,
                        .line = position_[1],
                        .column = position_[2]};
    if (lexer_.accept("@"))
      statement.guard = keep(parse_simple()).data();
    statement.mnemonic = lexer_.expect(Token::Kind::Word, "an instruction");
    if (!statement.guard && lexer_.accept(":"))
      return parse_label(statement.mnemonic);
    Arguments arguments;
    if (!lexer_.at(";"))
      do
        arguments.push_back(parse_argument());
      while (lexer_.accept(","));
    lexer_.expect(";");
    const std::string_view opcode = statement.mnemonic.substr(0, statement.mnemonic.find('.'));
    if (opcode == "ret")
      store_results(statement);
    if (opcode == "call")
      add_call(statement, arguments);
    else
      add(statement, arguments);
  }

  Argument parse_argument() {
    if (lexer_.accept("[")) {
      Arguments parts = {parse_simple()};
      const Literal offset =
          parts[0].kind == Kind::Literal ? Literal() : std::exchange(parts[0].literal, {});
      // Textures and tensors list coordinates here. They are refused by name if they ever run.
      while (lexer_.accept(","))
        parts.push_back(parse_list_or_simple());
      lexer_.expect("]");
      return {.kind = Kind::Address, .literal = offset, .parts = keep(parts)};
    }
    const Argument first = parse_list_or_simple();
    if (!lexer_.accept("|"))
      return first;
    return {.kind = Kind::Pair, .parts = keep({first, parse_simple()})};
  }

  Argument parse_list_or_simple() {
    if (!lexer_.at("{") && !lexer_.at("("))
      return parse_simple();
    const std::string_view close = lexer_.next() == "{" ? "}" : ")";
    Arguments parts;
    if (!lexer_.at(close))
      do
        parts.push_back(parse_simple());
      while (lexer_.accept(","));
    lexer_.expect(close);
    return {.kind = Kind::List, .parts = keep(parts)};
  }

  Argument parse_simple() {
    if (lexer_.at(Token::Kind::Number) || (lexer_.at("-") && lexer_.precedes_number()))
      return {.kind = Kind::Literal, .literal = lexer_.literal()};
    Argument argument{.negated = lexer_.accept("!") || lexer_.accept("-")};
    argument.name = lexer_.expect(Token::Kind::Word, "an operand");
    if (lexer_.accept("+") || lexer_.at("-"))
      argument.literal = lexer_.literal();

    const size_t dot = argument.name.find('.');
    if (const std::optional<Name> name = look_up(argument.name.substr(0, dot), scope_)) {
      argument.kind = name->kind;
      argument.index = name->index;
      argument.selector = dot == std::string_view::npos ? "" : argument.name.substr(dot + 1);
      if (name->width != 1)
        take_apart(argument, name->width);
    } else if (const Symbol *symbol = module_.find(argument.name, function_.unit)) {
      argument.kind = symbol->is_function ? Kind::Function : Kind::Variable;
      argument.index = symbol->index;
    } else if (argument.name == "WARP_SZ") {
      argument = {.kind = Kind::Literal, .literal = {.bits = 32}};
    } else if (argument.name != "_") {
      argument.kind = argument.name.starts_with('%') ? Kind::Special : Kind::Label;
    }
    return argument;
  }

  void take_apart(Argument &vector, uint32_t width) {
    if (vector.selector.empty()) {
      Arguments parts;
      for (uint32_t element = 0; element < width; ++element)
        parts.push_back({.kind = Kind::Register, .index = vector.index + element});
      vector.kind = Kind::List;
      vector.parts = keep(parts);
      return;
    }
    const size_t element = std::string_view("xyzwrgba").find(std::exchange(vector.selector, {}));
    if (element == std::string_view::npos || element % 4 >= width)
      return lexer_.fail("'" + std::string(vector.name) + "' is not an element");
    vector.index += element % 4;
  }

  std::optional<Name> look_up(std::string_view text, uint32_t scope) const {
    for (;; scope = scopes_[scope].parent) {
      for (const auto &[prefix, range] : scopes_[scope].ranges) {
        if (!text.starts_with(prefix))
          continue;
        uint32_t number = 0;
        const auto [end, error] = std::from_chars(text.begin() + prefix.size(), text.end(), number);
        if (error == std::errc() && end == text.end() && number < range.count)
          return Name{Kind::Register, range.index + number * range.width, 1, range.width};
      }
      if (const auto found = names_.find({scope, text}); found != names_.end())
        return found->second;
      if (scope == 0)
        return std::nullopt;
    }
  }

  void resolve_label(Argument &argument, uint32_t scope) {
    if (argument.kind != Kind::Label)
      return;
    const std::optional<Name> name = look_up(argument.name, scope);
    if (name && name->kind == Kind::Label)
      argument.index = name->index;
    else
      lexer_.fail("'" + std::string(argument.name) + "' is not declared in the function that ends");
  }

  const Module &module_;
  const Function &function_;
  Body &body_;
  Lexer lexer_;
  std::vector<Scope> scopes_;
  std::vector<uint32_t> label_scopes_;
  std::vector<std::pair<Argument *, uint32_t>> forward_references_; ///< With their scopes.
  std::vector<std::pair<uint32_t, Argument>> register_results_;     ///< By their variables.
  uint32_t scope_ = 0;
  llvm::DenseMap<std::pair<uint32_t, llvm::StringRef>, Name> names_; ///< By scope.
  llvm::DenseMap<std::pair<uint64_t, uint64_t>, const Location *> locations_;
  const Location *location_ = nullptr;
  Position position_{};
};

} // namespace

std::string parse_body(const Module &module, const Function &function, Body &body) {
  return BodyParser(module, function, body).parse();
}

} // namespace gridtest::simulator::ptx
