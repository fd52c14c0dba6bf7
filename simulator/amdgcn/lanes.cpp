// Operations that cross lanes, or that choose a register at run time.
#include "simulator/amdgcn/translation.h"

#include <algorithm>

namespace gridtest::simulator::amdgcn {
namespace {

/// Which lane a lane reads, given a pattern and the wave's width. Beyond the wave: none.
using LanePattern = u64 (*)(u64 lane, u64 pattern, u64 width);
constexpr u64 k_no_lane = k_max_lanes;

// Bits of `Step::detail` for lane movement.
constexpr i32 k_reads_inactive = 1;
constexpr i32 k_missing_is_zero = 2; ///< Otherwise a lane without a source is not written.

/// Gives each lane in `lanes` the value of the lane that `choose` names, or zero where that one is
/// not among `readable`. Returns the lanes that found a value.
template <typename Choose>
LaneMask move_lanes(Wave &wave, const Step &step, LaneMask lanes, LaneMask readable,
                    Choose choose) {
  u64 values[k_max_lanes];
  LaneMask found = 0;
  for (const unsigned lane : each_lane(lanes)) {
    const u64 from = choose(lane);
    const bool exists = from < wave.width && has_lane(readable, from);
    values[lane] = exists ? wave.read64(step.source[0], from) : 0;
    found |= LaneMask{exists} << lane;
  }
  for (const unsigned lane : each_lane(lanes))
    wave.write64(step.result, lane, values[lane]);
  return found;
}

/// Source 1 is the pattern, and source 2 the lanes that may write. Narrows the active lanes to
/// those that do.
const Step *move_by_pattern(Wave &wave, const Step &step, unsigned /*lane*/) {
  const LaneMask lanes = wave.active & wave.read64(step.source[2], 0);
  const LaneMask readable = (step.detail & k_reads_inactive) != 0 ? wave.all_lanes : wave.active;
  const LaneMask found = move_lanes(wave, step, lanes, readable, [&](unsigned lane) {
    return step.function(lane, wave.read64(step.source[1], lane), wave.width);
  });
  wave.set_active_lanes((step.detail & k_missing_is_zero) != 0 ? lanes : found);
  return &step + 1;
}

const Step *activate_first_lane(Wave &wave, const Step &step, unsigned /*lane*/) {
  wave.set_active_lanes(1);
  return &step + 1;
}

const Step *activate_exec(Wave &wave, const Step &step, unsigned /*lane*/) {
  wave.update_active_lanes();
  return &step + 1;
}

Location emit_pattern(Translation &x, Location from, bool wide, LanePattern choose,
                      Location pattern, i32 options, LaneMask writers = ~LaneMask{0}) {
  const Location moved = x.temporary(wide);
  x.track_definition(moved, wide ? 2 : 1);
  Step &step = x.emit(chained<move_by_pattern>, moved, {from, pattern, constant(writers)});
  step.function = choose;
  step.detail = options;
  return moved;
}

constexpr LanePattern within_quad = [](u64 lane, u64 pattern, u64) {
  return lane / 4 * 4 + (pattern >> lane % 4 * 2 & 3);
};

struct DppControl {
  std::string_view name;
  LanePattern choose;
  unsigned element_bits = 0; ///< If the value is a list.
};

// A row is 16 lanes.
constexpr DppControl k_dpp_controls[] = {
    {"quad_perm", within_quad, 2},
    {"dpp8", [](u64 l, u64 n, u64) { return l / 8 * 8 + (n >> l % 8 * 3 & 7); }, 3},
    {"row_shl", [](u64 l, u64 n, u64) { return l % 16 + n < 16 ? l + n : k_no_lane; }},
    {"row_shr", [](u64 l, u64 n, u64) { return l % 16 >= n ? l - n : k_no_lane; }},
    {"row_ror", [](u64 l, u64 n, u64) { return l / 16 * 16 + (l - n) % 16; }},
    {"row_mirror", [](u64 l, u64, u64) { return l ^ 15; }},
    {"row_half_mirror", [](u64 l, u64, u64) { return l ^ 7; }},
    {"row_xmask", [](u64 l, u64 n, u64) { return l ^ n; }},
    {"row_share", [](u64 l, u64 n, u64) { return l / 16 * 16 + n; }},
    {"row_newbcast", [](u64 l, u64 n, u64) { return l / 16 * 16 + n; }},
    {"row_bcast", [](u64 l, u64 n, u64) { return l > n ? l / (n + 1) * (n + 1) - 1 : k_no_lane; }},
    {"wave_shl", [](u64 l, u64, u64) { return l + 1; }},
    {"wave_shr", [](u64 l, u64, u64) { return l - 1; }},
    {"wave_rol", [](u64 l, u64, u64 width) { return (l + 1) % width; }},
    {"wave_ror", [](u64 l, u64, u64 width) { return (l - 1) % width; }},
};

u64 pack_list(std::span<const std::string_view> elements, unsigned bits) {
  u64 packed = 0;
  for (size_t i = 0; i < elements.size(); ++i)
    packed |= static_cast<u64>(parse_integer(elements[i]).value_or(0)) << i * bits;
  return packed;
}

/// A bank is four lanes of each row.
LaneMask lanes_of_masks(u64 rows, u64 banks) {
  LaneMask lanes = 0;
  for (unsigned lane = 0; lane < k_max_lanes; ++lane)
    lanes |= (rows >> lane / 16 & banks >> lane / 4 % 4 & 1) << lane;
  return lanes;
}

void permute(Translation &x, LanePattern choose, Location pattern, i32 options) {
  x.deliver(x.apply("v_mov_b32", {emit_pattern(x, x.source(1), false, choose, pattern, options)}),
            x.target(0));
  restore_lanes(x);
}

/// Sixteen selectors of four bits, from two scalars. op_sel holds what DPP calls fi and bound_ctrl.
template <u64 k_other_row> void translate_permlane16(Translation &x) {
  const Location low = x.source(2);
  const Location high = x.source(3);
  permute(
      x, [](u64 l, u64 n, u64) { return (l / 16 * 16 ^ k_other_row) + (n >> l % 16 * 4 & 15); },
      {{low.constant[0], high.constant[0]}, {low.word[0], high.word[0]}},
      static_cast<i32>(x.statement.take_number("op_sel")));
}

/// Each lane has its own selector.
template <u64 k_other_row> void translate_permlane16_var(Translation &x) {
  permute(
      x, [](u64 l, u64 n, u64) { return (l / 16 * 16 ^ k_other_row) + n % 16; }, x.source(2),
      static_cast<i32>(x.statement.take_number("op_sel")));
}

/// The masks that make a lane's number into another's, within 32 lanes: AND, OR and XOR.
std::optional<u64> swizzle_masks(std::span<const std::string_view> words) {
  const auto masks = [](u64 keep, u64 set, u64 flip) { return keep | set << 5 | flip << 10; };
  const auto number = [&](size_t i) { return pack_list(words.subspan(i, 1), 0); };
  if (words[0] == "SWAP")
    return masks(31, 0, number(1));
  if (words[0] == "REVERSE")
    return masks(31, 0, number(1) - 1);
  if (words[0] == "BROADCAST")
    return masks(32 - number(1), number(2), 0);
  if (words[0] != "BITMASK_PERM")
    return std::nullopt;
  u64 result = 0;
  for (const char c : words[1].substr(1, 5))
    result = result << 1 | masks(c == 'p' || c == 'i', c == '1', c == 'i');
  return result;
}

void translate_swizzle(Translation &x) {
  std::string_view offset = x.statement.take("offset").value_or("swizzle(BROADCAST,32,0)");
  const std::string written(offset);
  if (strip_around(offset, "swizzle(", ")")) {
    const std::vector<std::string_view> words = split(offset, ',');
    if (words[0] == "QUAD_PERM")
      return permute(x, within_quad, constant(pack_list(std::span(words).subspan(1), 2)),
                     k_missing_is_zero);
    if (const std::optional<u64> masks = swizzle_masks(words))
      return permute(
          x, [](u64 l, u64 n, u64) { return (l & 32) | ((((l & n) | n >> 5) ^ n >> 10) & 31); },
          constant(*masks), k_missing_is_zero);
  }
  x.refuse("the pattern '" + written + "'");
}

/// The lane that a permute's byte address names. Source 2 is how many lanes it can reach.
unsigned addressed_lane(const Wave &wave, const Step &step, unsigned lane) {
  const unsigned span = step.source[2].constant[0];
  return lane / span * span + (wave.read32(step.source[1], lane) + step.detail) / 4 % span;
}

/// An inactive lane gives zero, but a program that uses it is wrong on NVIDIA, and usually here.
void mark_undefined(Wave &wave, const Step &step) {
  const Undefined source = wave.undefined_in(step.source[0].word[0]);
  Undefined &result = wave.undefined_in(step.result[0]);
  result.lanes &= ~wave.active;
  for (const unsigned lane : each_lane(wave.active)) {
    const unsigned from = addressed_lane(wave, step, lane);
    if (has_lane(wave.active & ~source.lanes, from))
      continue;
    wave.has_had_undefined = true;
    Undefined value = has_lane(wave.active, from) ? source : Undefined{0, step.pc, Origin::Shuffle};
    value.lanes = lane_bit(lane);
    result.add(value);
  }
}

const Step *pull(Wave &wave, const Step &step, unsigned /*lane*/) {
  if (wave.tracks_undefined())
    mark_undefined(wave, step);
  move_lanes(wave, step, wave.active, wave.active,
             [&](unsigned lane) { return addressed_lane(wave, step, lane); });
  return &step + 1;
}

const Step *pull_from_any(Wave &wave, const Step &step, unsigned /*lane*/) {
  move_lanes(wave, step, wave.active, wave.all_lanes,
             [&](unsigned lane) { return addressed_lane(wave, step, lane); });
  return &step + 1;
}

/// Of several lanes that send to one, the highest wins.
const Step *push(Wave &wave, const Step &step, unsigned /*lane*/) {
  u8 senders[k_max_lanes];
  std::ranges::fill(senders, k_no_lane);
  for (const unsigned lane : each_lane(wave.active))
    senders[addressed_lane(wave, step, lane)] = lane;
  move_lanes(wave, step, wave.active, wave.active, [&](unsigned lane) { return senders[lane]; });
  return &step + 1;
}

template <StepBody body> void translate_permute(Translation &x) {
  if (body != pull)
    x.track_definition(x.target(0), 1);
  const unsigned span = x.processor.permutes_halves ? 32 : x.mode.lanes();
  x.emit(chained<body>, x.target(0), {x.source(2), x.source(1), constant(span)}).detail =
      static_cast<i32>(x.statement.take_number("offset"));
}

// These three ignore EXEC.

const Step *read_first_lane(Wave &wave, const Step &step, unsigned /*lane*/) {
  wave.words[step.result[0]] = wave.read32(step.source[0], first_lane(wave.active) % k_max_lanes);
  if (wave.has_had_undefined && step.source[0].is_vector() && step.result[0] < k_exec)
    if (Undefined value = wave.undefined_in(step.source[0].word[0]);
        (value.lanes & wave.active & -wave.active) != 0) {
      value.lanes = UINT32_MAX;
      wave.undefined_in(step.result[0]) = value;
    }
  return &step + 1;
}

const Step *read_lane(Wave &wave, const Step &step, unsigned /*lane*/) {
  const unsigned lane = wave.read32(step.source[1], 0) & (wave.width - 1);
  wave.words[step.result[0]] = wave.read32(step.source[0], lane);
  return &step + 1;
}

const Step *write_lane(Wave &wave, const Step &step, unsigned /*lane*/) {
  const unsigned lane = wave.read32(step.source[1], 0) & (wave.width - 1);
  wave.words[step.result[0] + lane] = wave.read32(step.source[0], 0);
  if (wave.has_had_undefined)
    wave.undefined_in(step.result[0]).lanes &= ~lane_bit(lane);
  return &step + 1;
}

/// Counts the bits that belong to lower lanes, in a mask of the 32 lanes from `k_first` on.
template <unsigned k_first> const Step *count_lower(Wave &wave, const Step &step, unsigned) {
  for (const unsigned lane : each_lane(wave.active)) {
    const u64 mask = u64{wave.read32(step.source[0], lane)} << k_first;
    wave.words[step.result[0] + lane] =
        std::popcount(mask & lowest_lanes(lane)) + wave.read32(step.source[1], lane);
  }
  return &step + 1;
}

template <StepBody body> void translate_plainly(Translation &x) {
  const bool has_second = x.statement.operands.size() > 2;
  if (body != write_lane)
    x.track_definition(x.target(0), 1);
  x.emit(chained<body>, x.target(0), {x.source(1), has_second ? x.source(2) : Location{}});
}

// Bits of `Step::detail` for indexed moves, as in the operand of `s_set_gpr_idx_on`.
constexpr i32 k_indexed_source = 1;
constexpr i32 k_indexed_result = 8;

/// Source 1 masks the index in M0. Beyond the allocation, the hardware reads v0 and drops a write.
const Step *move_indexed(Wave &wave, const Step &step, unsigned /*lane*/) {
  const u64 distance = u64{wave.words[k_m0] & step.source[1].constant[0]} * wave.width;
  const u64 first = k_first_row + k_first_vector_row * wave.width;
  const u64 end = first + wave.allocated.vectors * wave.width;
  Location from = step.source[0];
  if ((step.detail & k_indexed_source) != 0 && from.is_vector())
    from.word[0] = from.word[0] + distance < end ? from.word[0] + distance : first;
  const u64 to = step.result[0] + ((step.detail & k_indexed_result) != 0 ? distance : 0);
  if (to >= end)
    return &step + 1;
  for (const unsigned lane : each_lane(wave.active))
    wave.words[to + lane] = wave.read32(from, lane);
  if (wave.has_had_undefined)
    wave.undefined_in(to).assign(wave.active,
                                 from.is_vector() ? wave.undefined_in(from.word[0]) : Undefined{});
  return &step + 1;
}

void emit_indexed(Translation &x, i32 indexed, u32 index_mask) {
  x.emit(chained<move_indexed>, x.target(0), {x.source(1), constant(index_mask)}).detail = indexed;
}

template <bool k_source> const Step *move_scalar_indexed(Wave &wave, const Step &step, unsigned) {
  const u64 index = wave.words[k_m0];
  for (const unsigned half : {0, 1}) {
    const u64 from = step.source[0].word[half] + (k_source ? index : 0);
    const u64 to = step.result[half] + (k_source ? 0 : index);
    if (k_source || to < k_scalar_registers)
      wave.words[to] = wave.words[!k_source || from < k_scalar_registers ? from : 0] ^
                       step.source[0].constant[half];
  }
  return &step + 1;
}

void translate_swap(Translation &x) {
  const Operand a = x.operand(0, k_word);
  const Operand b = x.operand(1, k_word);
  const auto copy = [&](const Operand &from) {
    return from.is_high ? x.high_half(from.location) : x.apply("v_mov_b32", {from.location});
  };
  for (const auto &[value, to] : {std::pair{copy(a), b}, {copy(b), a}}) {
    if (to.is_half)
      x.deliver_half(value, to.location, to.is_high);
    else
      x.deliver(value, to.location);
  }
}

/// The odd rows of the first register change places with the even rows of the second.
template <u64 k_row> void translate_row_swap(Translation &x) {
  constexpr LaneMask k_even = k_row == 16 ? 0x0000ffff0000ffff : 0xffffffff;
  const i32 options = (x.statement.take_flag("fi") ? k_reads_inactive : 0) |
                      (x.statement.take_flag("bound_ctrl") ? k_missing_is_zero : 0);
  const auto move_across = [&](Location from, Location to, LaneMask writers) {
    const Location moved = emit_pattern(
        x, from, false, [](u64 l, u64, u64) { return l ^ k_row; }, {}, options, writers);
    x.emit(*Table::find("v_mov_b32"), to, {&moved, 1});
    restore_lanes(x);
  };
  const Location second = x.apply("v_mov_b32", {x.source(1)});
  move_across(x.source(0), second, k_even);
  move_across(x.source(1), x.target(0), ~k_even);
  x.emit(*Table::find("v_mov_b32"), x.target(1), {&second, 1});
}

} // namespace

Location begin_dpp(Translation &x, Location source, bool wide) {
  for (const DppControl &control : k_dpp_controls) {
    std::optional<std::string_view> value = x.statement.take(control.name);
    if (!value)
      continue;
    strip_around(*value, "[", "]");
    const u64 pattern = pack_list(split(*value, ','), control.element_bits);
    const u64 rows = x.statement.take_number("row_mask", 15);
    const u64 banks = x.statement.take_number("bank_mask", 15);
    const bool zeroes = x.statement.take_flag("bound_ctrl") || control.name == "dpp8";
    const i32 options =
        (x.statement.take_flag("fi") ? k_reads_inactive : 0) | (zeroes ? k_missing_is_zero : 0);
    return emit_pattern(x, source, wide, control.choose, constant(pattern), options,
                        lanes_of_masks(rows, banks));
  }
  x.refuse("the DPP control");
  return source;
}

void use_first_lane(Translation &x) { x.emit(chained<activate_first_lane>); }

void restore_lanes(Translation &x) { x.emit(chained<activate_exec>); }

void translate_indexed_move(Translation &x) {
  if (x.statement.mnemonic != "v_mov_b32")
    x.refuse("register indexing");
  emit_indexed(x, static_cast<i32>(x.mode.indexing()), 0xff);
}

void add_lane_rows(Table &t) {
  t.special("v_readfirstlane_b32", translate_plainly<read_first_lane>);
  t.special("v_readlane_b32", translate_plainly<read_lane>);
  t.special("v_writelane_b32", translate_plainly<write_lane>);
  t.special("v_mbcnt_lo_u32_b32", translate_plainly<count_lower<0>>);
  t.special("v_mbcnt_hi_u32_b32", translate_plainly<count_lower<32>>);
  t.special("ds_bpermute_b32", translate_permute<pull>);
  t.special("ds_bpermute_fi_b32", translate_permute<pull_from_any>);
  t.special("ds_permute_b32", translate_permute<push>);
  t.special("ds_swizzle_b32", translate_swizzle);
  t.special("v_permlane16_b32", translate_permlane16<0>);
  t.special("v_permlanex16_b32", translate_permlane16<16>);
  t.special("v_permlane16_var_b32", translate_permlane16_var<0>);
  t.special("v_permlanex16_var_b32", translate_permlane16_var<16>);
  t.special("v_permlane64_b32", [](Translation &x) {
    if (x.mode.lanes() == 64)
      permute(x, [](u64 l, u64, u64) { return l ^ 32; }, {}, k_reads_inactive);
  });
  t.special("v_swap_b32 v_swap_b16", translate_swap);
  t.special("v_permlane16_swap_b32", translate_row_swap<16>);
  t.special("v_permlane32_swap_b32", translate_row_swap<32>);
  t.special("v_movrels_b32", [](Translation &x) { emit_indexed(x, k_indexed_source, ~0U); });
  t.special("v_movreld_b32", [](Translation &x) { emit_indexed(x, k_indexed_result, ~0U); });
  t.special("v_movrelsd_b32",
            [](Translation &x) { emit_indexed(x, k_indexed_source | k_indexed_result, ~0U); });
  t.special("s_movrels_b32 s_movrels_b64", translate_plainly<move_scalar_indexed<true>>);
  t.special("s_movreld_b32", translate_plainly<move_scalar_indexed<false>>);
  t.special("s_movreld_b64", [](Translation &x) {
    x.emit(chained<move_scalar_indexed<false>>, x.target(0), {x.source(1, k_double_word)});
  });
}

} // namespace gridtest::simulator::amdgcn
