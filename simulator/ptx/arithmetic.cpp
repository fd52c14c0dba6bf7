// Decodes the statements that compute, by composing rows of the table of operations.
#include "simulator/ptx/decoder.h"

#include <algorithm>

namespace gridtest::simulator::ptx {
namespace {

std::string dotted(std::string_view name, std::string_view type) {
  return std::string(name).append(".").append(type);
}

std::string bits_of(unsigned bytes) { return "b" + std::to_string(8 * bytes); }

/// A statement without .ftz, .sat, .relu or a rounding, or one whose row has them in its name.
bool decode_plain_row(Decoder &decoder) {
  const std::string_view name = decoder.statement().mnemonic;
  const Operation *operation =
      name.find('$') == std::string_view::npos ? Operations::find(name) : nullptr;
  if (operation == nullptr || decoder.statement().arguments.size() != operation->sources + 1)
    return false;
  decoder.take_rest();
  Operand sources[Instruction::k_operands];
  for (unsigned index = 0; index < operation->sources; ++index)
    sources[index] = decoder.source(decoder.argument(index + 1), operation->types[index + 1]);
  decoder.apply(name, decoder.destination(decoder.argument(0), operation->types[0]),
                std::span(sources, operation->sources));
  return true;
}

void decode_with_carry(Decoder &decoder) {
  const std::string_view opcode = decoder.opcode().substr(0, 3);
  const bool takes_carry = decoder.opcode().size() == 4;
  const bool gives_carry = decoder.take("cc");
  const Type type = decoder.take_type();
  decoder.expect_arguments(opcode == "mad" ? 4 : 3);
  Operand a = decoder.source(decoder.argument(1), type);
  Operand b = decoder.source(decoder.argument(2), type);
  if (opcode == "mad") {
    a = decoder.compute(dotted(dotted("mul", decoder.take_any({"lo", "hi"})), type.name), {a, b});
    b = decoder.source(decoder.argument(3), type);
  }
  // The hardware adds the complement, so the flag is clear after a subtraction that borrows.
  const bool subtracts = opcode == "sub";
  if (subtracts)
    b = decoder.compute(dotted("not", bits_of(type.bytes)), {b});
  const Operand carry = takes_carry ? decoder.compute("mov.pred", {decoder.carry()})
                                    : decoder.constant(subtracts ? 1 : 0);
  if (gives_carry)
    decoder.apply(dotted("$add.carry", bits_of(type.bytes)), decoder.carry(), {a, b, carry});
  decoder.apply(dotted("$add", bits_of(type.bytes)), decoder.destination(decoder.argument(0), type),
                {a, b, carry});
}

Operand pack(Decoder &decoder, std::span<const Argument> parts, unsigned bytes) {
  if (parts.size() == 1)
    return decoder.source(parts[0], *type_named(bits_of(bytes)));
  const size_t half = parts.size() / 2;
  return decoder.compute(
      dotted("$pack", bits_of(bytes)),
      {pack(decoder, parts.first(half), bytes / 2), pack(decoder, parts.last(half), bytes / 2)});
}

void unpack(Decoder &decoder, Operand whole, std::span<const Argument> parts, unsigned bytes) {
  if (parts.size() == 1) {
    if (parts[0].kind != Argument::Kind::Sink)
      decoder.apply("mov.b32", decoder.destination(parts[0], *type_named(bits_of(bytes))), {whole});
    return;
  }
  const size_t half = parts.size() / 2;
  const Operand high = decoder.compute(dotted("$high", bits_of(bytes)), {whole});
  unpack(decoder, bytes == 8 ? decoder.compute("cvt.u32.u64", {whole}) : whole, parts.first(half),
         bytes / 2);
  unpack(decoder, high, parts.last(half), bytes / 2);
}

/// Between vectors, or the halves of 128-bit registers.
void move_elements(Decoder &decoder, const Argument &to, const Argument &from) {
  const bool is_wide = decoder.take("b128");
  const unsigned count = is_wide ? 2 : decoder.take_vector();
  const Type type = is_wide ? k_long : decoder.take_type();
  const std::string move = type.bytes == 8 ? "mov.b64" : "mov.b32";
  decoder.expect_arguments(2);
  if (std::min(to.parts.size(), from.parts.size()) != count || to.parts.size() % count != 0 ||
      from.parts.size() % count != 0 ||
      to.parts.size() + from.parts.size() > (is_wide ? 6 : 2 * count))
    return decoder.refuse();
  const auto share = [&](const Argument &list, size_t index) {
    return std::span(list.parts)
        .subspan(index * list.parts.size() / count, list.parts.size() / count);
  };
  std::vector<Operand> values;
  values.reserve(count);
  for (size_t index = 0; index < count; ++index)
    values.push_back(decoder.compute(move, {is_wide ? pack(decoder, share(from, index), 8)
                                                    : decoder.source(from.parts[index], type)}));
  for (size_t index = 0; index < count; ++index)
    if (to.parts.size() == count)
      decoder.apply(move, decoder.destination(to.parts[index], type), {values[index]});
    else
      unpack(decoder, values[index], share(to, index), 8);
}

void decode_move(Decoder &decoder) {
  const Argument &to = decoder.argument(0);
  const Argument &from = decoder.argument(1);
  if (to.kind != Argument::Kind::List && from.kind != Argument::Kind::List)
    return decode_operation(decoder);
  if (to.kind == from.kind)
    return move_elements(decoder, to, from);
  const Type type = decoder.take_type();
  const std::span<const Argument> parts = to.kind == Argument::Kind::List ? to.parts : from.parts;
  decoder.expect_arguments(2);
  if ((parts.size() != 2 && parts.size() != 4) || parts.size() > type.bytes)
    return decoder.refuse();
  if (to.kind == Argument::Kind::List)
    return unpack(decoder, decoder.source(from, type), parts, type.bytes);
  const Operand packed = pack(decoder, parts, type.bytes);
  decoder.apply(dotted("mov", type.name), decoder.destination(to, type), {packed});
}

/// The operands of a comparison, ready for a row of the table.
struct Comparison {
  std::string row;
  Operand a;
  Operand b;
};

/// One comparison, or two for a packed type.
std::vector<Comparison> take_comparisons(Decoder &decoder, Type type) {
  struct Relation {
    std::string_view name;
    std::string_view row;
    bool swaps;
  };
  constexpr Relation k_relations[] = {
      {"eq", "eq", false},   {"ne", "ne", false},   {"lt", "lt", false},   {"le", "le", false},
      {"gt", "lt", true},    {"ge", "le", true},    {"lo", "lt", false},   {"ls", "le", false},
      {"hi", "lt", true},    {"hs", "le", true},    {"equ", "equ", false}, {"neu", "neu", false},
      {"ltu", "ltu", false}, {"leu", "leu", false}, {"gtu", "ltu", true},  {"geu", "leu", true},
      {"num", "num", false}, {"nan", "nan", false}};
  const auto *relation =
      std::ranges::find_if(k_relations, [&](const Relation &r) { return decoder.take(r.name); });
  if (relation == std::end(k_relations)) {
    decoder.refuse();
    relation = k_relations;
  }
  const bool flushes = decoder.take("ftz");
  const bool is_packed = type.kind == Type::Kind::Packed;
  const bool is_narrow = is_packed || (!type.is_integer() && type.bytes == 2);
  const std::string_view element =
      is_packed ? type.name.substr(0, type.name.size() - 2) : type.name;
  const auto prepare = [&](size_t argument, bool is_high) {
    Operand value = decoder.source(decoder.argument(argument), type);
    if (flushes)
      value = decoder.compute(dotted("$ftz", type.name), {value});
    if (is_high)
      value = decoder.compute("$high.b32", {value});
    return is_narrow ? decoder.compute(dotted("cvt.f64", element), {value}) : value;
  };
  std::vector<Comparison> comparisons;
  comparisons.reserve(2);
  for (int half = 0; half < (is_packed ? 2 : 1); ++half)
    comparisons.push_back({dotted(dotted("setp", relation->row), is_narrow ? "f64" : type.name),
                           prepare(relation->swaps ? 2 : 1, half == 1),
                           prepare(relation->swaps ? 1 : 2, half == 1)});
  return comparisons;
}

/// The two results of `setp`: for a packed type one for each half, otherwise one and its opposite.
std::vector<Operand> compare_and_combine(Decoder &decoder, Type type) {
  std::vector<Operand> results;
  for (const Comparison &comparison : take_comparisons(decoder, type))
    results.push_back(decoder.compute(comparison.row, {comparison.a, comparison.b}));
  if (results.size() == 1)
    results.push_back(decoder.compute("not.pred", {results[0]}));
  const std::string_view logic = decoder.take_any({"and", "or", "xor"});
  decoder.expect_arguments(logic.empty() ? 3 : 4);
  if (!logic.empty())
    for (Operand &result : results)
      result = decoder.compute(dotted(logic, "pred"),
                               {result, decoder.source(decoder.argument(3), k_predicate)});
  return results;
}

void decode_set_predicate(Decoder &decoder) {
  const Type type = decoder.take_type();
  const Argument &to = decoder.argument(0);
  if (to.kind != Argument::Kind::Pair && decoder.statement().arguments.size() == 3) {
    const Comparison comparison = take_comparisons(decoder, type)[0];
    return decoder.apply(comparison.row, decoder.destination(to, k_predicate),
                         {comparison.a, comparison.b});
  }
  const std::vector<Operand> results = compare_and_combine(decoder, type);
  const std::span<const Argument> targets =
      to.kind == Argument::Kind::Pair ? to.parts : std::span(&to, 1);
  for (size_t index = 0; index < targets.size(); ++index)
    decoder.apply("mov.pred", decoder.destination(targets[index], k_predicate), {results[index]});
}

void decode_set(Decoder &decoder) {
  const Type to = decoder.take_type();
  const Type from = decoder.take_type();
  const std::vector<Operand> results = compare_and_combine(decoder, from);
  const uint32_t truth = to.is_integer()              ? ~0U
                         : to.name == "f32"           ? 0x3f800000
                         : to.name.starts_with("f16") ? 0x3c00
                                                      : 0x3f80;
  const auto select = [&](Operand condition) {
    return decoder.compute("selp.b32", {decoder.constant(truth), decoder.constant(0), condition});
  };
  Operand value = select(results[0]);
  if (from.kind == Type::Kind::Packed)
    value = decoder.compute("$pack.b32", {value, select(results[1])});
  if (to.bytes == 8)
    decoder.refuse();
  decoder.apply("mov.b32", decoder.destination(decoder.argument(0), to), {value});
}

void decode_select_by_sign(Decoder &decoder) {
  const Type type = decoder.take_type();
  const Type selector = decoder.take_type();
  decoder.expect_arguments(4);
  Operand c = decoder.source(decoder.argument(3), selector);
  if (decoder.take("ftz"))
    c = decoder.compute(dotted("$ftz", selector.name), {c});
  const Operand condition =
      decoder.compute(dotted("setp.le", selector.name), {decoder.constant(0, selector.bytes), c});
  const Operand a = decoder.source(decoder.argument(1), type);
  const Operand b = decoder.source(decoder.argument(2), type);
  decoder.apply(dotted("selp", type.name), decoder.destination(decoder.argument(0), type),
                {a, b, condition});
}

constexpr Family k_arithmetic_families[] = {
    {"mov", decode_move},           {"setp", decode_set_predicate}, {"set", decode_set},
    {"addc", decode_with_carry},    {"subc", decode_with_carry},    {"madc", decode_with_carry},
    {"slct", decode_select_by_sign}};

} // namespace

std::span<const Family> arithmetic_families() { return k_arithmetic_families; }

void decode_operation(Decoder &decoder) {
  if (decode_plain_row(decoder))
    return;
  const std::string_view mnemonic = decoder.statement().mnemonic;
  const std::string_view opcode = decoder.opcode();
  if ((opcode == "add" || opcode == "sub" || opcode == "mad") &&
      mnemonic.find(".cc") != std::string_view::npos)
    return decode_with_carry(decoder);

  const Rounding rounding = decoder.take_rounding().value_or(Rounding::Nearest);
  const bool is_directed = rounding != Rounding::Nearest;
  const bool flushes = decoder.take("ftz");
  std::vector<std::string_view> finishes;
  for (const std::string_view finish : {"$relu", "$sat"})
    if (decoder.take(finish.substr(1)))
      finishes.push_back(finish);
  if (flushes)
    finishes.emplace_back("$ftz");
  const bool is_pair = decoder.take("f32x2");
  // In `add.f32.f16` all sources but the last have the narrow type.
  const std::string_view narrow =
      mnemonic.find(".f32.") != std::string_view::npos ? decoder.take_any({"f16", "bf16"}) : "";
  const size_t given = decoder.statement().arguments.size();
  const bool folds = (opcode == "min" || opcode == "max") && given == 4;
  const bool takes_sizes = folds && decoder.take("abs");
  const std::string rest = decoder.take_rest() + (is_pair ? ".f32" : "");
  const std::string type = rest.substr(rest.rfind('.') + 1);
  const std::string name =
      std::string(opcode == "mad" ? "fma" : opcode) + (is_directed ? "$round" : "") + rest;
  const Operation *operation =
      opcode.find('$') == std::string_view::npos ? Operations::find(name) : nullptr;
  if (operation == nullptr)
    return decoder.refuse();

  const unsigned count = operation->sources - (is_directed ? 1 : 0) + (folds ? 1 : 0);
  decoder.expect_arguments(count + 1);
  const auto source = [&](unsigned index, bool is_high) {
    const Argument &argument = decoder.argument(index);
    const Type own_type = operation->types[std::min(index, operation->sources)];
    if (!finishes.empty() && own_type.bytes != operation->types[0].bytes)
      decoder.refuse();
    Operand value = is_pair ? decoder.compute(is_high ? "$high.b64" : "cvt.u32.u64",
                                              {decoder.source(argument, k_long)})
                    : !narrow.empty() && index < count
                        ? decoder.compute(dotted("cvt.f32", narrow),
                                          {decoder.source(argument, *type_named(narrow))})
                        : decoder.source(argument, own_type);
    if (takes_sizes)
      value = decoder.compute(dotted("abs", type), {value});
    return flushes ? decoder.compute(dotted("$ftz", type), {value}) : value;
  };
  const auto compute = [&](bool is_high) {
    std::vector<Operand> sources;
    for (unsigned index = 1; index <= count; ++index)
      sources.push_back(source(index, is_high));
    if (folds)
      sources = {decoder.compute(name, {sources[0], sources[1]}), sources.back()};
    if (is_directed)
      sources.push_back(decoder.constant(static_cast<uint64_t>(rounding)));
    const Operand result = is_pair ? decoder.temporary(4)
                                   : decoder.destination(decoder.argument(0), operation->types[0]);
    decoder.apply(name, result, sources);
    for (const std::string_view finish : finishes)
      decoder.apply(dotted(finish, type), result, {result});
    return result;
  };
  const Operand low = compute(false);
  if (is_pair) {
    const Operand high = compute(true);
    decoder.apply("$pack.b64", decoder.destination(decoder.argument(0), k_long), {low, high});
  }
}

} // namespace gridtest::simulator::ptx
