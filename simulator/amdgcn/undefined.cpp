// Follows undefined values through registers, for `--check uninit`. See core/undefined.h.
//
// A vector register is undefined lane by lane. A scalar is so bit by bit, since most are masks that
// a comparison made, and that logic combines before one decides a branch or EXEC. Matrix products
// and most lane operations give defined values.
#include "simulator/amdgcn/transfer.h"

#include <algorithm>
#include <map>

namespace gridtest::simulator::amdgcn {
namespace {

enum class Spread : u8 {
  Computed,   ///< From any source.
  Moved,      ///< Word by word, or bit by bit.
  Packed,     ///< Only from all sources together.
  Selected,   ///< From the source that the third chooses, or from the third.
  Multiplied, ///< From any source, unless the other factor is a defined 0.
  Masked,     ///< The same, but not through a mask that makes room for a field.
  And,
  AndNot,
  Or,
  OrNot,
};

/// What a step's `detail` says of the row that follows it.
struct Shape {
  Spread spread;
  u8 sources;
  u8 flags; ///< A bit for each source that is a mask or SCC.
  u8 unused = 0;
};

bool is_register(u16 word) { return word < k_zero || word >= k_first_row; }

/// Of up to two scalar registers.
Undefined bits_of(Wave &wave, const Location &scalar) {
  Undefined bits;
  for (const unsigned half : {0, 1})
    if (scalar.word[half] < k_zero) {
      Undefined part = wave.undefined_in(scalar.word[half]);
      part.lanes <<= 32 * half;
      bits.add(part);
    }
  return bits;
}

void set_bits(Wave &wave, const Step &step, const u16 (&words)[2], const Undefined &bits) {
  if (words[0] / 2 == k_exec / 2) {
    wave.current = &step;
    return wave.used_undefined(bits.only(words[0] == k_exec ? wave.all_lanes : 0));
  }
  for (const unsigned half : {0, 1})
    if (words[half] < k_zero) {
      wave.undefined_in(words[half]) = bits;
      wave.undefined_in(words[half]).lanes = static_cast<u32>(bits.lanes >> 32 * half);
    }
}

Undefined everywhere(Undefined value) {
  value.lanes = value.lanes != 0 ? ~LaneMask{0} : 0;
  return value;
}

Undefined lanes_of(Wave &wave, const Location &location) {
  if (!location.is_vector())
    return everywhere(bits_of(wave, location));
  Undefined found;
  for (const u16 word : location.word)
    if (word >= k_first_row)
      found.add(wave.undefined_in(word));
  return found;
}

LaneMask zero_lanes(const Wave &wave, const Location &location) {
  LaneMask lanes = 0;
  for (const unsigned lane : each_lane(wave.active))
    lanes |= LaneMask{wave.read64(location, lane) == 0} << lane;
  return lanes;
}

Undefined vector_result(Wave &wave, const Step &step, Shape shape) {
  Undefined sources[4], result;
  LaneMask in_all = ~LaneMask{0};
  unsigned parts = 0;
  for (unsigned index = 0; index < shape.sources; ++index) {
    const Location &source = step.source[index];
    sources[index] = has_lane(shape.flags, index) ? bits_of(wave, source) : lanes_of(wave, source);
    result.add(sources[index].only(wave.active));
    for (const u16 word : source.word)
      if (word >= k_first_row) {
        in_all &= wave.undefined_in(word).lanes;
        ++parts;
      }
  }
  if (result.lanes == 0 || shape.spread == Spread::Packed)
    return result.only(parts > 1 ? in_all : 0);
  if (shape.spread == Spread::Selected) {
    const LaneMask second = wave.read64(step.source[2], 0);
    result = sources[0].only(~second);
    result.add(sources[1].only(second));
    result.add(sources[2]);
    return result;
  }
  for (unsigned index = 0; index < 2 && shape.spread != Spread::Computed; ++index) {
    const Location &factor = step.source[index];
    if (shape.spread == Spread::Masked && !factor.is_vector() && sources[index].lanes == 0 &&
        !extracts_field(wave.read32(factor, 0)))
      return {};
    result.lanes &= sources[index].lanes | ~zero_lanes(wave, factor);
  }
  result.add(shape.sources > 2 ? sources[2] : Undefined{});
  result.is_computed |= shape.spread != Spread::Masked;
  return result;
}

const Step *follow_vector(Wave &wave, const Step &step, unsigned /*lane*/) {
  const auto shape = std::bit_cast<Shape>(step.detail);
  Undefined halves[2];
  if (shape.spread == Spread::Moved)
    for (const unsigned half : {0, 1})
      halves[half] = lanes_of(wave, step.source[0].half(half));
  else
    halves[0] = halves[1] = vector_result(wave, step, shape);
  for (const unsigned half : {0, 1})
    if (step.result[half] >= k_first_row)
      wave.undefined_in(step.result[half]).assign(wave.active, halves[half]);
  set_bits(wave, step, step.flag, halves[0].only(wave.active));
  return &step + 1;
}

const Step *follow_scalar(Wave &wave, const Step &step, unsigned /*lane*/) {
  const auto shape = std::bit_cast<Shape>(step.detail);
  Undefined result;
  for (unsigned index = 0; index < shape.sources; ++index)
    result.add(bits_of(wave, step.source[index]));
  u64 ones = 0; // The result's defined ones, which settle SCC.
  if (result.lanes != 0 && shape.spread >= Spread::And) {
    const bool is_or = shape.spread >= Spread::Or;
    const u64 flip = shape.spread == Spread::AndNot || shape.spread == Spread::OrNot ? ~u64{0} : 0;
    const u64 a = wave.read64(step.source[0], 0), b = wave.read64(step.source[1], 0) ^ flip;
    result.lanes &= (bits_of(wave, step.source[0]).lanes | (is_or ? ~a : a)) &
                    (bits_of(wave, step.source[1]).lanes | (is_or ? ~b : b));
    ones = (is_or ? a | b : a & b) & ~result.lanes &
           (step.result[1] < k_zero ? UINT64_MAX : UINT32_MAX);
  } else if (shape.spread == Spread::Selected && bits_of(wave, step.source[2]).lanes == 0) {
    result = bits_of(wave, step.source[wave.words[k_scc] != 0 ? 0 : 1]);
  } else if (shape.spread != Spread::Moved) {
    result = everywhere(result);
    result.is_computed = true;
  }
  set_bits(wave, step, step.result, result);
  set_bits(wave, step, step.flag, everywhere(result).only(ones == 0 ? 1 : 0));
  return &step + 1;
}

/// `detail` registers from the result on become what was loaded, or else defined.
template <bool k_loaded> const Step *define(Wave &wave, const Step &step, unsigned /*lane*/) {
  for (i32 i = 0; i < step.detail && is_register(step.result[0]); ++i) {
    const Undefined value = k_loaded ? wave.moved().loaded[i] : Undefined{};
    if (step.result[0] < k_zero)
      wave.undefined_in(step.result[0] + i) = everywhere(value).only(UINT32_MAX);
    else
      wave.undefined_in(step.result[0] + i * wave.width).assign(wave.active, value);
  }
  if (k_loaded && wave.moved().has_loaded)
    wave.moved() = {};
  return &step + 1;
}

void after_load(Wave &wave, const Step *step, unsigned lane) {
  wave.has_had_undefined |= wave.moved().has_loaded;
  if (wave.has_had_undefined) [[unlikely]]
    [[clang::musttail]] return chained<define<true>>(wave, step, lane);
  GRIDTEST_NEXT_STEP(wave, step + 1, lane);
}

/// Source 0 is an address, and source 1 the first of `detail` registers that are used as well.
const Step *use(Wave &wave, const Step &step, unsigned /*lane*/) {
  wave.current = &step;
  wave.used_undefined(lanes_of(wave, step.source[0]).only(wave.active));
  for (i32 i = 0; i < step.detail; ++i)
    wave.used_undefined(
        wave.undefined_in(step.source[1].word[0] + i * wave.width).only(wave.active));
  return &step + 1;
}

const Step *before_store(Wave &wave, const Step &step, unsigned /*lane*/) {
  for (unsigned word = 0; word * 4 < step.access.size; ++word)
    wave.moved().stored[word] = wave.undefined_in(step.source[2].word[0] + word * wave.width);
  return &step + 1;
}

/// Has the operands of the transfer that follows it.
const Step *move_on_stack(Wave &wave, const Step &step, unsigned /*lane*/) {
  u64 offsets[k_max_lanes];
  LaneMask lanes = 0;
  for (const unsigned lane : each_lane(wave.tracks_undefined() ? wave.active : 0)) {
    offsets[lane] = address_of(wave, step, lane, step.access.space);
    lanes |= LaneMask{step.access.space == Space::Private || is_private(offsets[lane])} << lane;
  }
  wave.current = &step;
  wave.move_on_stack(step.access, lanes, offsets);
  return &step + 1;
}

/// A defined one decides a branch, whatever the other bits are.
const Step *decide(Wave &wave, const Step &step, unsigned /*lane*/) {
  const Undefined bits = bits_of(wave, step.source[0]);
  const bool is_branch = step.detail != 0;
  wave.current = &step;
  if (!is_branch)
    wave.undefined_in(k_scc) = {};
  if (!is_branch || step.source[0].word[0] != k_scc)
    wave.used_undefined(bits.only(
        is_branch && (wave.read64(step.source[0], 0) & ~bits.lanes) != 0 ? 0 : wave.active));
  else
    wave.used_undefined(everywhere(bits).only(wave.active));
  return &step + 1;
}

const Step *declare(Wave &wave, const Step &step, unsigned /*lane*/) {
  if (wave.tracks_undefined()) {
    wave.has_had_undefined = true;
    wave.undefined_in(step.result[0]).assign(wave.active, {wave.active, step.pc, Origin::Local});
  }
  return &step + 1;
}

/// Source 1 is the access's size and source 2 the variable's.
const Step *check_offset(Wave &wave, const Step &step, unsigned /*lane*/) {
  const protocol::Fact fact{.begin = step.source[1].constant[0],
                            .size = step.source[2].constant[0]};
  wave.current = &step;
  for (const unsigned lane : each_lane(wave.active & wave.live()))
    if (const u32 offset = wave.read32(step.source[0], lane); u64{offset} + fact.begin > fact.size)
      wave.left_local(lane, static_cast<i32>(offset), fact);
  return &step + 1;
}

/// Most waves never have a value to follow.
template <StepBody body> void tracking(Wave &wave, const Step *step, unsigned lane) {
  if (wave.has_had_undefined) [[unlikely]]
    [[clang::musttail]] return chained<body>(wave, step, lane);
  GRIDTEST_NEXT_STEP(wave, step + 1, lane);
}

constexpr std::pair<Spread, std::string_view> k_spreads[] = {
    {Spread::Moved, "v_mov_b32 v_mov_b64 s_mov_b32 s_mov_b64 s_not_b32 s_not_b64 s_xor_b32 "
                    "s_xor_b64 s_xnor_b32 s_xnor_b64"},
    {Spread::Packed, "insert v_or_b32 v_or3_b32 v_or_b16 v_lshl_or_b32 v_and_or_b32 v_perm_b32 "
                     "v_bfi_b32 v_alignbit_b32 v_alignbyte_b32 v_pack_b32_f16 v_bitop3_b32 "
                     "v_bitop3_b16 v_lshrrev_b64"},
    {Spread::Selected, "v_cndmask_b32 v_cndmask_b16 s_cselect_b32 s_cselect_b64"},
    {Spread::Multiplied, "v_mul_lo_u32 v_mul_u32_u24 v_mad_u32_u24 v_mad_u64_u32"},
    {Spread::Masked, "v_and_b32 v_and_b16"},
    {Spread::And, "s_and_b32 s_and_b64"},
    {Spread::AndNot, "s_andn2_b32 s_andn2_b64"},
    {Spread::Or, "s_or_b32 s_or_b64"},
    {Spread::OrNot, "s_orn2_b32 s_orn2_b64"}};

Spread spread_of(const Row &row) {
  static const auto &k_by_handler = *[] {
    auto *known = new std::map<Handler, Spread>;
    for (const auto &[spread, names] : k_spreads)
      for (const std::string_view name : split(names, ' '))
        if (const Row *named = Table::find(name))
          known->emplace(named->run[0], spread);
    return known;
  }();
  const auto found = k_by_handler.find(row.run[0]);
  return found != k_by_handler.end() ? found->second : Spread::Computed;
}

} // namespace

void Translation::track_result(const Row &row, Location result, std::span<const Location> sources,
                               Location flag) {
  if (!mode.has(Mode::k_is_checked))
    return;
  Shape shape{spread_of(row), row.source_count, 0};
  Step &step = add_step(row.translate == translate_scalar ? tracking<follow_scalar>
                                                          : tracking<follow_vector>,
                        result);
  for (unsigned index = 0; index < row.source_count; ++index) {
    step.source[index] = sources[index];
    shape.flags |= unsigned{row.sources[index].kind == Type::Flag} << index;
  }
  std::ranges::copy(flag.word, step.flag);
  step.detail = std::bit_cast<i32>(shape);
}

void Translation::track_access(Location address, Location data, unsigned registers) {
  if (mode.has(Mode::k_is_checked))
    emit(tracking<use>, {}, {address, data}).detail = static_cast<i32>(registers);
}

void Translation::track_transfer(Location data) {
  if (!mode.has(Mode::k_is_checked))
    return;
  const Step transfer = result_.steps.back();
  const auto precede = [&](Handler handler) {
    Step &step = *result_.steps.insert(result_.steps.end() - 1, transfer);
    step.run[0] = step.run[1] = handler;
  };
  if (transfer.access.writes())
    precede(tracking<before_store>);
  if (transfer.access.space == Space::Private || transfer.access.space == Space::Generic)
    precede(chained<amdgcn::move_on_stack>);
  if (!transfer.access.writes())
    add_step(after_load, data).detail = (transfer.access.size + 3) / 4;
}

void Translation::track_definition(Location result, unsigned registers) {
  if (mode.has(Mode::k_is_checked))
    add_step(tracking<define<false>>, result).detail = static_cast<i32>(registers);
}

void Translation::track_decision(Location condition, bool is_branch) {
  if (mode.has(Mode::k_is_checked))
    emit(tracking<decide>, {}, {condition}).detail = is_branch ? 1 : 0;
}

Step declaration_step(const Step &complement) {
  return {.run = {chained<declare>, chained<declare>}, .result = {complement.result[0], k_sink}};
}

Step offset_step(const Step &complement, const protocol::Fact &fact) {
  return {.run = {chained<check_offset>, chained<check_offset>},
          .source = {complement.source[0], constant(fact.begin), constant(fact.size)}};
}

} // namespace gridtest::simulator::amdgcn
