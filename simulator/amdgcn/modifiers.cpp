// Translates vector arithmetic in all its forms: plain, SDWA, DPP, packed, mixed, dual and scalar.
//
// A source passes through lane movement, the choice of a part, abs, neg and the denormal mode. A
// result passes through the output multiplier, the denormal mode and clamp, and is then placed.
#include "simulator/amdgcn/translation.h"

#include <algorithm>
#include <array>
#include <cfenv>

namespace gridtest::simulator::amdgcn {
namespace {

using Sources = std::array<Location, 4>;

std::string with_width(const char *name, Type type) { return name + std::to_string(type.width); }

const Step *set_host_rounding(Wave & /*wave*/, const Step &step, unsigned /*lane*/) {
  constexpr int k_directions[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  std::fesetround(k_directions[step.detail]);
  return &step + 1;
}

/// An operation, with the modifiers and modes that concern its arithmetic.
class Operation {
public:
  Operation(Translation &x, std::string name) : x_(x), name_(std::move(name)) {
    row_ = Table::find(name_);
    clamps_ = x.statement.take_flag("clamp");
    if (row_ != nullptr && clamps_ && !row_->result.is_float()) {
      row_ = Table::find(name_ + "/clamp");
      clamps_ = false;
      if (row_ == nullptr)
        x.refuse("the modifier 'clamp'");
    }
    if (row_ == nullptr || row_->run[0] == nullptr) {
      x.refuse("the instruction");
      row_ = Table::find("v_mov_b32");
    }
    if (row_->result.is_float())
      multiplier_ = static_cast<f64>(x.statement.take_number("mul", 1)) /
                    static_cast<f64>(x.statement.take_number("div", 1));
  }

  const Row &row() const { return *row_; }

  Location compute(Sources sources, Location flag = {}) const {
    for (unsigned i = 0; i < row_->source_count; ++i)
      if (row_->sources[i].is_float())
        sources[i] = admit(sources[i], row_->sources[i]);
    const Type type = row_->result;
    const Location value = type.kind == Type::None ? Location{} : x_.temporary(type.width == 64);
    const unsigned rounding = type.is_float() ? x_.mode.rounding(type.width) : 0;
    if (rounding != 0 && (type.width == 16 || name_.starts_with("v_div_")))
      x_.refuse("a rounding mode other than to nearest");
    if (rounding != 0)
      x_.emit(chained<set_host_rounding>).detail = static_cast<i32>(rounding);
    x_.emit(*row_, value, sources, flag);
    if (rounding != 0)
      x_.emit(chained<set_host_rounding>);
    return type.is_float() ? release(value, type) : value;
  }

private:
  Location admit(Location value, Type type) const {
    if (x_.mode.flushes_inputs(type.width) && !name_.starts_with("v_div_fmas"))
      value = x_.apply(with_width("flush_f", type), {value});
    if (!x_.is_ieee() &&
        (name_.starts_with("v_min") || name_.starts_with("v_max") || name_.starts_with("v_med")))
      value = x_.apply(with_width("quiet_f", type), {value});
    return value;
  }

  Location release(Location value, Type type) const {
    if (!x_.mode.flushes_results(type.width))
      return clamped(value, type);
    // The hardware ignores the multiplier in IEEE mode, and where results may be denormal. It also
    // turns -0 into +0, as adding +0 does.
    if (multiplier_ != 1 && !x_.is_ieee()) {
      const u64 factor = type.width == 64   ? to_bits(multiplier_)
                         : type.width == 32 ? to_bits(static_cast<f32>(multiplier_))
                                            : to_half(multiplier_);
      value = x_.apply(with_width("v_fma_f", type), {value, constant(factor), constant(0)});
    }
    return clamped(x_.apply(with_width("flush_f", type), {value}), type);
  }

  Location clamped(Location value, Type type) const {
    const char *name = x_.nan_clamps_to_zero() ? "clamp_f" : "clamp_numbers_f";
    return clamps_ ? x_.apply(with_width(name, type), {value}) : value;
  }

  Translation &x_;
  std::string name_;
  const Row *row_;
  bool clamps_;
  f64 multiplier_ = 1;
};

/// The part of a register that SDWA selects.
struct Part {
  std::string_view name;
  unsigned offset;
  unsigned width;
};

Part take_part(Translation &x, std::string_view modifier) {
  constexpr Part k_parts[] = {{"DWORD", 0, 32},  {"BYTE_0", 0, 8},  {"BYTE_1", 8, 8},
                              {"BYTE_2", 16, 8}, {"BYTE_3", 24, 8}, {"WORD_0", 0, 16},
                              {"WORD_1", 16, 16}};
  const std::string_view name = x.statement.take(modifier).value_or("DWORD");
  for (const Part &part : k_parts)
    if (part.name == name)
      return part;
  x.refuse("the selector '" + std::string(name) + "'");
  return k_parts[0];
}

Location extract(Translation &x, Location value, unsigned offset, unsigned width, bool is_signed) {
  if (width == 32)
    return value;
  return x.apply(is_signed ? "v_bfe_i32" : "v_bfe_u32", {value, constant(offset), constant(width)});
}

void place_part(Translation &x, Location value, Location to) {
  const Part part = take_part(x, "dst_sel");
  const std::string_view unused = x.statement.take("dst_unused").value_or("UNUSED_PAD");
  if (part.width != 32 && unused == "UNUSED_SEXT") {
    value = extract(x, value, 0, part.width, true);
    value = x.apply("v_lshlrev_b32", {constant(part.offset), value});
  } else if (part.width != 32) {
    value = x.apply("insert",
                    {value, unused == "UNUSED_PRESERVE" ? to : constant(0), constant(part.offset),
                     constant(lowest_lanes(part.width) << part.offset)});
  }
  x.deliver(value, to);
}

/// `v_cmp_class` reads bits, but its constants are those of a floating-point operand.
Type written_type(const Translation &x, const Row &row, unsigned position) {
  const bool is_class = x.statement.mnemonic.find("_class_") != std::string_view::npos;
  return is_class && position == 0 ? Type{Type::Float, row.sources[0].width}
                                   : row.sources[position];
}

/// A source that the text lacks is VCC, or else the destination's old value.
Sources read_sources(Translation &x, const Row &row, size_t first, u64 high_halves) {
  Sources sources;
  for (unsigned i = 0; i < row.source_count; ++i) {
    const Type type = written_type(x, row, i);
    // A fourth source is a truth table, which is written as a modifier.
    if (i == 3 && type.kind != Type::Flag) {
      sources[i] = constant(x.statement.take_number("bitop3"));
      continue;
    }
    const bool is_written = first + i < x.statement.operands.size();
    if (type.kind == Type::Flag) {
      sources[i] = is_written ? x.source(first + i) : x.lane_mask(k_vcc);
      continue;
    }
    const Operand operand = x.operand(is_written ? first + i : 0, type);
    Location value = operand.location;
    if (i == 0 && x.statement.encoding.ends_with("dpp"))
      value = begin_dpp(x, value, type.width == 64);
    if (x.statement.encoding == "sdwa" && i < 2) {
      const Part part = take_part(x, i == 0 ? "src0_sel" : "src1_sel");
      value = extract(x, value, part.offset, part.width, operand.sign_extended);
    } else if (operand.sign_extended) {
      x.refuse("the modifier 'sext'");
    }
    if (operand.is_high || (is_written && has_lane(high_halves, i))) {
      if (type.width != 16)
        x.refuse("the modifier 'op_sel'");
      value = x.high_half(value);
    }
    sources[i] = with_sign(x, value, type, operand.absolute, operand.negated);
  }
  return sources;
}

/// For a dot product of two pairs of 16-bit floats. To its addend, neg_hi means abs.
void negate_halves(Translation &x, Sources &sources) {
  const u64 low = x.statement.take_number("neg_lo"), high = x.statement.take_number("neg_hi");
  for (const unsigned i : {0, 1})
    if (const u64 signs = (low >> i & 1) << 15 | (high >> i & 1) << 31)
      sources[i] = x.apply("v_xor_b32", {sources[i], constant(signs)});
  sources[2] = with_sign(x, sources[2], type_of<f32>(), has_lane(high, 2), has_lane(low, 2));
}

void place_result(Translation &x, const Row &row, Location value, bool high) {
  const Operand target = x.operand(0, row.result);
  if (x.statement.encoding == "sdwa")
    return place_part(x, value, target.location);
  if (row.result.width != 16) {
    if (high)
      x.refuse("the modifier 'op_sel'");
    return x.deliver(value, target.location);
  }
  const bool clears = x.processor.clears_high_half &&
                      (!x.statement.encoding.empty() ||
                       x.statement.mnemonic.find("_legacy_") != std::string_view::npos);
  if (clears && !high)
    x.deliver(value, target.location);
  else
    x.deliver_half(value, target.location, high || target.is_high);
}

void translate_cmpx(Translation &x, std::string_view predicate) {
  const Operation operation(x, "v_cmp_" + std::string(predicate));
  const bool has_target = x.processor.cmpx_has_destination;
  const bool is_dpp = x.statement.encoding.ends_with("dpp");
  const Location mask = has_target ? x.target(0) : x.lane_mask(k_exec);
  const u64 high_halves = x.statement.take_number("op_sel");
  operation.compute(read_sources(x, operation.row(), has_target ? 1 : 0, high_halves), mask);
  if (is_dpp)
    restore_lanes(x);
  if (has_target)
    x.emit(*Table::find("s_mov_b64"), x.lane_mask(k_exec), {&mask, 1});
}

/// One half of a dual instruction, computed but not yet delivered.
Location compute_dual(Translation &x) {
  const Operation operation(x, "v_" + std::string(x.statement.mnemonic.substr(7)));
  const Location value = operation.compute(read_sources(x, operation.row(), 1, 0));
  x.check_modifiers();
  return value;
}

} // namespace

Location with_sign(Translation &x, Location value, Type type, bool absolute, bool negated) {
  const u64 sign = u64{1} << (type.width - 1);
  if (absolute)
    value = x.apply(with_width("v_and_b", type), {value, constant(sign - 1)});
  if (negated && value.is_vector())
    return x.apply(with_width("v_xor_b", type), {value, constant(sign)});
  if (negated)
    value.constant[type.width / 64] ^= static_cast<u32>(sign >> (type.width / 64 * 32));
  return value;
}

void translate_vector(Translation &x) { translate_vector_as(x, x.statement.mnemonic); }

void translate_vector_as(Translation &x, std::string_view name) {
  if (strip_prefix(name, "v_cmpx_"))
    return translate_cmpx(x, name);
  const std::string unflagged = std::string(name) + "/null";
  const bool drops_flag = x.statement.operands[1] == "null" && Table::find(unflagged) != nullptr;
  const Operation operation(x, drops_flag ? unflagged : std::string(name));
  const Row &row = operation.row();
  const bool has_value = row.result.kind != Type::None;
  const size_t first = size_t{has_value} + size_t{row.flagged || drops_flag};
  // op_sel has one element for each source, and a last one for the result.
  const u64 high_halves = x.statement.take_number("op_sel");
  Sources sources = read_sources(x, row, first, high_halves);
  if (name.starts_with("v_dot2") && row.result.is_float())
    negate_halves(x, sources);
  const Location value = operation.compute(sources, row.flagged ? x.target(first - 1) : Location{});
  if (has_value)
    place_result(x, row, value, high_halves >> std::min<unsigned>(row.source_count, 3) != 0);
  if (x.statement.encoding.ends_with("dpp"))
    restore_lanes(x);
}

// The vector operation of the same name, in one lane.
void translate_scalar_float(Translation &x) {
  std::string_view name = x.statement.mnemonic;
  name.remove_prefix(name.find("s_") + 2);
  const bool reads_high = name == "cvt_hi_f32_f16";
  if (name.find("_f32") == name.npos && name.find("_f16") == name.npos)
    return x.refuse("the instruction");
  const Operation operation(x, "v_" + std::string(reads_high ? "cvt_f32_f16" : name));
  const bool compares = operation.row().result.kind == Type::None;
  use_first_lane(x);
  const Location value =
      operation.compute(read_sources(x, operation.row(), compares ? 0 : 1, reads_high ? 1 : 0),
                        compares ? Location::of_scalar(k_scc, false) : Location{});
  if (!compares)
    x.emit(*Table::find("s_mov_b32"), x.target(0), {&value, 1});
  restore_lanes(x);
}

void translate_dual(Translation &x, std::string_view second) {
  // The half that reads the other's destination goes first, which saves a move.
  Statement other(second);
  if (std::ranges::count(other.operands, x.statement.operands[0]) != 0)
    std::swap(x.statement, other);
  const Location first_value = compute_dual(x);
  const Location first_target = x.target(0);
  x.statement = std::move(other);
  x.deliver(compute_dual(x), x.target(0));
  x.deliver(first_value, first_target);
}

// Each half is the unpacked operation of the same name, on the halves that op_sel and op_sel_hi
// choose. A constant is not repeated in its high half.
void translate_packed(Translation &x) {
  const bool is_move = x.statement.mnemonic == "v_pk_mov_b32";
  const Operation operation(x, "v_" + std::string(x.statement.mnemonic.substr(5)));
  const Row &row = operation.row();
  const u64 selected[] = {static_cast<u64>(x.statement.take_number("op_sel")),
                          static_cast<u64>(x.statement.take_number("op_sel_hi", 7))};
  u64 negated[2] = {};
  if (row.result.is_float())
    for (const unsigned half : {0, 1})
      negated[half] = x.statement.take_number(half == 0 ? "neg_lo" : "neg_hi");

  const auto read = [&](unsigned index, Type type, bool high) {
    Location whole = x.source(1 + index, type);
    if (type.width == 16)
      return high ? x.high_half(whole) : whole;
    if (const auto integer = parse_integer(x.statement.operands[1 + index]))
      whole = constant(*integer);
    return whole.half(high ? 1 : 0);
  };
  if (x.statement.operands.size() != 1U + (is_move ? 2 : row.source_count))
    return x.refuse("the instruction");
  Location halves[2];
  for (const unsigned half : {0, 1}) {
    Sources sources;
    for (unsigned i = 0; i < row.source_count; ++i) {
      const Type type = row.sources[i];
      const Location value = is_move ? read(half, type, has_lane(selected[0], half))
                                     : read(i, type, has_lane(selected[half], i));
      sources[i] = with_sign(x, value, type, false, has_lane(negated[half], i));
    }
    halves[half] = operation.compute(sources);
  }
  const Location target = x.target(0);
  if (row.result.width == 16)
    return x.deliver(x.apply("v_lshl_or_b32", {halves[1], constant(16), halves[0]}), target);
  x.deliver(halves[1], target.half(1));
  x.deliver(halves[0], target.half(0));
}

// A single-precision multiply-add. op_sel_hi says which sources are halves, and op_sel which half.
void translate_mixed(Translation &x) {
  const Operation operation(x, "v_fma_f32");
  const u64 high = x.statement.take_number("op_sel");
  const u64 narrow = x.statement.take_number("op_sel_hi");
  Sources sources;
  for (unsigned i = 0; i < 3; ++i) {
    const Operand operand = x.operand(1 + i, has_lane(narrow, i) ? type_of<f16>() : type_of<f32>());
    Location value = operand.location;
    if (has_lane(narrow, i)) {
      value = has_lane(high, i) ? x.high_half(value) : value;
      value = x.mode.flushes_inputs(16) ? x.apply("flush_f16", {value}) : value;
      value = x.apply("v_cvt_f32_f16", {value});
    }
    sources[i] = with_sign(x, value, type_of<f32>(), operand.absolute, operand.negated);
  }
  const Location value = operation.compute(sources);
  if (x.statement.mnemonic == "v_fma_mix_f32")
    return x.deliver(value, x.target(0));
  x.deliver_half(Operation(x, "v_cvt_f16_f32").compute({value}), x.target(0),
                 x.statement.mnemonic == "v_fma_mixhi_f16");
}

} // namespace gridtest::simulator::amdgcn
