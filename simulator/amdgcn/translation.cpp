// Finds an instruction's translator, reads its operands, and collects its steps.
#include "simulator/amdgcn/translation.h"

#include "simulator/core/formats.h"

#include <algorithm>
#include <charconv>
#include <numbers>

namespace gridtest::simulator::amdgcn {
namespace {

struct NamedScalar {
  std::string_view name;
  u16 word;
  bool wide;
};

constexpr NamedScalar k_named_scalars[] = {
    {"vcc", k_vcc, true},   {"vcc_lo", k_vcc, false},        {"vcc_hi", k_vcc + 1, false},
    {"exec", k_exec, true}, {"exec_lo", k_exec, false},      {"exec_hi", k_exec + 1, false},
    {"m0", k_m0, false},    {"src_scc", k_scc, false},       {"null", k_zero, false},
    {"off", k_zero, false}, {"flat_scratch_lo", 102, false}, {"flat_scratch_hi", 103, false},
};

constexpr std::pair<std::string_view, u64> k_apertures[] = {
    {"src_shared_base", k_shared_aperture},
    {"src_shared_limit", k_shared_aperture + 0xffffffff},
    {"src_private_base", k_private_aperture},
    {"src_private_limit", k_private_aperture + 0xffffffff},
};

constexpr std::pair<std::string_view, Translator> k_families[] = {
    {"v_pk_", translate_packed},    {"v_fma_mix", translate_mixed},
    {"v_cmpx_", translate_vector},  {"s_load_", translate_scalar_load},
    {"flat_", translate_memory},    {"global_", translate_memory},
    {"scratch_", translate_memory}, {"ds_", translate_memory},
    {"buffer_", translate_buffer},  {"v_mfma_", translate_mfma},
    {"v_wmma_", translate_wmma},    {"v_cvt_", translate_narrow},
    {"s_", translate_scalar_float}, {"v_s_", translate_scalar_float},
};

constexpr std::pair<std::string_view, std::string_view> k_format_names[] = {
    {"fp8", "e4m3"}, {"bf8", "e5m2"},  {"fp6", "e2m3"}, {"bf6", "e3m2"},
    {"fp4", "e2m1"}, {"xf32", "tf32"}, {"i8", "s8"},    {"i32", "s32"},
};

/// An inline floating-point constant has the operand's own format, or else single precision.
u64 encode_inline(f64 value, Type type) {
  if (type.width == 64)
    return to_bits(value);
  return type.width == 16 && type.is_float() ? to_half(value) : to_bits(static_cast<f32>(value));
}

/// A literal has 32 bits: a double's high half, or an integer that is extended as its type is.
u64 widen_literal(u64 literal, Type type) {
  if (type.width != 64 || literal >> 32 != 0)
    return literal;
  if (type.is_float())
    return literal << 32;
  return type.kind == Type::Signed ? static_cast<i32>(literal) : static_cast<i64>(literal);
}

std::optional<u64> parse_constant(std::string_view text, Type type) {
  const bool is_literal = strip_around(text, "lit(", ")") || text.starts_with("0x");
  if (const std::optional<i64> integer = parse_integer(text))
    return is_literal ? widen_literal(*integer, type) : *integer;
  // The hardware's 1/(2 pi) is one unit below the nearest double.
  if (text.starts_with("0.159"))
    return encode_inline(std::bit_cast<f64>(0x3fc45f306dc9c882), type);
  const bool negative = strip_prefix(text, "-");
  for (const auto &[name, value] : {std::pair{"0.5", 0.5}, {"1.0", 1}, {"2.0", 2}, {"4.0", 4}})
    if (text == name)
      return encode_inline(negative ? -value : value, type);
  return std::nullopt;
}

struct RegisterRange {
  i64 first;
  i64 last;
};

/// "7" or "[4:7]".
std::optional<RegisterRange> parse_range(std::string_view text) {
  strip_around(text, "[", "]");
  const size_t colon = text.find(':');
  const std::optional<i64> first = parse_integer(text.substr(0, colon));
  const std::optional<i64> last = parse_integer(text.substr(colon + 1));
  if (!first || !last)
    return std::nullopt;
  return RegisterRange{*first, *last};
}

void set_target(u16 (&words)[2], Location location) {
  for (const unsigned half : {0, 1})
    words[half] = location.word[half] == k_zero ? k_sink : location.word[half];
}

bool touches(const Step &step, u16 word) {
  return word != k_zero && (step.result[0] == word || step.result[1] == word ||
                            std::ranges::any_of(step.source, [&](const Location &source) {
                              return source.word[0] == word || source.word[1] == word;
                            }));
}

Translator find_translator(std::string_view mnemonic) {
  if (const Row *row = Table::find(mnemonic))
    return row->translate;
  for (const auto &[prefix, translator] : k_families)
    if (mnemonic.starts_with(prefix))
      return translator;
  return nullptr;
}

} // namespace

Translated translate(std::string_view text, const Processor &processor, Mode mode) {
  constexpr std::string_view k_dual_separator = " :: ";
  const size_t separator = text.find(k_dual_separator);
  Translation x(text.substr(0, separator), processor, mode);
  // Only a trap handler can write these registers. On gfx11 the code for a trap does so as well.
  if (text.starts_with("s_mov_b32 ttmp"))
    return std::move(x).finish();
  if (separator != std::string_view::npos)
    translate_dual(x, text.substr(separator + k_dual_separator.size()));
  else if (mode.indexing() != 0 && text.starts_with("v_"))
    translate_indexed_move(x);
  else if (const Translator translator = find_translator(x.statement.mnemonic))
    translator(x);
  else
    x.refuse("the instruction");
  if (x.statement.mnemonic == "v_not_b32")
    x.is_a(Translated::Kind::Complement);
  return std::move(x).finish();
}

void Translation::refuse(std::string what) {
  if (result_.refusal.empty())
    result_.refusal = std::move(what);
}

Operand Translation::operand(size_t index, Type type) {
  if (index >= statement.operands.size()) {
    refuse("the form");
    return {};
  }
  std::string_view text = statement.operands[index];
  Operand result;
  const bool is_number = text.size() > 1 && text[1] >= '0' && text[1] <= '9';
  result.negated = strip_around(text, "neg(", ")") || (!is_number && strip_prefix(text, "-"));
  result.absolute = strip_around(text, "|", "|");
  result.sign_extended = strip_around(text, "sext(", ")");
  result.is_high = strip_suffix(text, ".h");
  result.is_half = result.is_high || strip_suffix(text, ".l");
  result.location = parse_location(text, type, result.registers);
  return result;
}

Location Translation::source(size_t index, Type type) {
  const Operand plain = operand(index, type);
  if (plain.negated || plain.absolute || plain.sign_extended || plain.is_high)
    refuse("the operand '" + std::string(statement.operands[index]) + "'");
  return plain.location;
}

i64 Translation::number(size_t index) {
  if (index < statement.operands.size())
    if (const std::optional<i64> value = parse_integer(statement.operands[index]))
      return *value;
  refuse("the form");
  return 0;
}

Location Translation::parse_location(std::string_view text, Type type, unsigned &registers) {
  const char file = text.empty() ? '\0' : text[0];
  const bool is_register = file == 's' || file == 'v' || file == 'a';
  if (const auto range = is_register ? parse_range(text.substr(1)) : std::nullopt) {
    registers = range->last - range->first + 1;
    const bool wide = registers > 1;
    if (file == 's' && range->last < k_scalar_registers)
      return Location::of_scalar(range->first, wide);
    if (file != 's' && range->last < k_vector_registers) {
      u16 &used = file == 'v' ? result_.registers.vectors : result_.registers.accumulators;
      used = std::max<u16>(used, range->last + 1);
      return row_location(
          (file == 'v' ? k_first_vector_row : k_first_accumulator_row) + range->first, wide);
    }
  }
  if (const std::optional<u64> value = parse_constant(text, type))
    return constant(type.width == 64 ? *value : static_cast<u32>(*value));
  for (const NamedScalar &scalar : k_named_scalars)
    if (scalar.name == text)
      return Location::of_scalar(scalar.word, scalar.wide);
  if (processor.has_block_ids_in_ttmp && has_word("ttmp7 ttmp8 ttmp9", text))
    return Location::of_scalar(k_ttmp + (text.back() - '0'), false);
  for (const auto &[name, address] : k_apertures)
    if (name == text)
      return constant(address);
  refuse("the operand '" + std::string(text) + "'");
  return {};
}

Location Translation::row_location(unsigned row, bool wide) const {
  const auto word = static_cast<u16>(k_first_row + row * mode.lanes());
  return {.word = {word, wide ? static_cast<u16>(word + mode.lanes()) : k_zero},
          .lane_mask = k_max_lanes - 1};
}

Location Translation::following(Location location, unsigned distance, bool wide) const {
  return row_location((location.word[0] - k_first_row) / mode.lanes() + distance, wide);
}

Location Translation::temporary(bool wide) {
  if (temporaries_ + 2 > k_temporary_rows) {
    refuse("the combination of modifiers");
    temporaries_ = 0;
  }
  return row_location(std::exchange(temporaries_, temporaries_ + (wide ? 2 : 1)), wide);
}

Location Translation::temporaries(unsigned count) {
  const Location first = temporary();
  for (unsigned more = 1; more < count; ++more)
    temporary();
  return first;
}

const Format *Translation::format(std::string_view name) const {
  for (const auto &[written, known] : k_format_names)
    if (name == written)
      return formats::named(
          std::string(known) +
          (processor.has_unsigned_zeros && has_word("fp8 bf8", name) ? "fnuz" : ""));
  return formats::named(name);
}

Step &Translation::add_step(Handler handler, Location result) {
  Step &step = result_.steps.emplace_back();
  step.run[0] = step.run[1] = handler;
  set_target(step.result, result);
  return step;
}

Step &Translation::emit_either(Handler one_lane, Handler many_lanes, Location result,
                               std::initializer_list<Location> sources) {
  if (result.word[0] < k_zero)
    track_definition(result, result.word[1] == k_zero ? 1 : 2);
  Step &step = add_step(one_lane, result);
  step.run[1] = many_lanes;
  std::ranges::copy(sources, step.source);
  writes_exec_ |= result.word[0] / 2 == k_exec / 2;
  return step;
}

void Translation::emit(const Row &row, Location result, std::span<const Location> sources,
                       Location flag) {
  track_result(row, result, sources, flag);
  Step &step = add_step(row.run[0], result);
  step.run[1] = row.run[1];
  std::copy_n(sources.begin(), row.source_count, step.source);
  if (row.reversed)
    std::swap(step.source[0], step.source[1]);
  set_target(step.flag, flag);
  writes_exec_ |= result.word[0] / 2 == k_exec / 2 || flag.word[0] / 2 == k_exec / 2;
  steps_to_last_row_ = result_.steps.size();
}

Location Translation::apply(std::string_view name, std::initializer_list<Location> sources) {
  const Row &row = *Table::find(name);
  const Location result = temporary(row.result.width == 64);
  emit(row, result, sources);
  return result;
}

void Translation::deliver(Location value, Location to) {
  const bool is_temporary =
      value.is_vector() && value.word[0] < row_location(k_temporary_rows, false).word[0];
  if (is_temporary && !mode.has(Mode::k_is_checked)) {
    for (auto step = result_.steps.rbegin(); step != result_.steps.rend(); ++step) {
      if (step->result[0] == value.word[0]) {
        set_target(step->result, to);
        return;
      }
      if (touches(*step, value.word[0]) || touches(*step, to.word[0]) || touches(*step, to.word[1]))
        break;
    }
  }
  // The step before a row's own follows its result.
  if (is_temporary && mode.has(Mode::k_is_checked) && steps_to_last_row_ != 0 &&
      steps_to_last_row_ == step_count() && result_.steps.back().result[0] == value.word[0]) {
    for (Step &step : std::span(result_.steps).last(2))
      set_target(step.result, to);
    return;
  }
  emit(*Table::find(to.word[1] == k_zero ? "v_mov_b32" : "v_mov_b64"), to, {&value, 1});
}

void Translation::deliver_half(Location value, Location to, bool high) {
  deliver(
      apply("insert", {value, to, constant(high ? 16 : 0), constant(high ? 0xffff0000 : 0xffff)}),
      to);
}

Location Translation::high_half(Location value) {
  return apply("v_lshrrev_b32", {constant(16), value});
}

void Translation::check_modifiers() {
  if (!statement.modifiers().empty())
    refuse("the modifier '" + std::string(statement.modifiers().front()) + "'");
}

Translated Translation::finish() && {
  check_modifiers();
  if (writes_exec_ && !result_.counts) {
    emit(k_exec_written, {}, {lane_mask(k_exec)});
    counts_instructions();
  }
  return std::move(result_);
}

} // namespace gridtest::simulator::amdgcn
