// Follows values that a lane took from an inactive one, for `--check uninit`.
//
// They spread through vector arithmetic, and are reported when they form an address or are stored
// outside the stack. Comparisons, scalars and the stack drop them: machine code often computes
// with such a value and discards the result later, and a false report is worse than a missed one.
#include "simulator/amdgcn/translation.h"

#include <algorithm>

namespace gridtest::simulator::amdgcn {
namespace {

enum class Spread : u8 { ToResult, IfSelected, UnlessZeroed };

Undefined undefined_of(Wave &wave, const Location &location) {
  Undefined found;
  for (const u16 word : location.word)
    if (word >= k_first_row && wave.undefined_in(word).lanes != 0)
      found = {found.lanes | wave.undefined_in(word).lanes, wave.undefined_in(word).origin};
  return found;
}

void define(Wave &wave, u16 word, Undefined now) {
  if (word < k_first_row)
    return;
  Undefined &row = wave.undefined_in(word);
  row.lanes = (row.lanes & ~wave.active) | (now.lanes & wave.active);
  if ((now.lanes & wave.active) != 0)
    row.origin = now.origin;
}

/// The lanes in which the source at `index` has a bearing on the result.
LaneMask bearing(const Wave &wave, const Step &step, unsigned index) {
  const auto spread = static_cast<Spread>(step.detail);
  if (spread == Spread::IfSelected)
    return index == 0 ? ~wave.read64(step.source[2], 0) : wave.read64(step.source[2], 0);
  LaneMask lanes = wave.active;
  if (spread == Spread::UnlessZeroed && index < 2)
    for (const unsigned lane : each_lane(lanes))
      if (const Location &other = step.source[1 - index]; wave.read32(other, lane) == 0)
        lanes &= ~lane_bit(lane);
  return lanes;
}

const Step *propagate(Wave &wave, const Step &step, unsigned /*lane*/) {
  Undefined result;
  for (unsigned index = 0; index < 3; ++index) {
    const Undefined source = undefined_of(wave, step.source[index]);
    if (const LaneMask lanes = source.lanes == 0 ? 0 : source.lanes & bearing(wave, step, index))
      result = {result.lanes | lanes, source.origin};
  }
  for (const u16 word : step.result)
    define(wave, word, result);
  return &step + 1;
}

const Step *clear(Wave &wave, const Step &step, unsigned /*lane*/) {
  for (i32 i = 0; i < step.detail; ++i)
    define(wave, step.result[0] + i * wave.width, {});
  return &step + 1;
}

const Step *report_access(Wave &wave, const Step &step, unsigned /*lane*/) {
  const auto report = [&](const Undefined &value, bool is_data) {
    for (const unsigned lane : each_lane(value.lanes & wave.active & wave.live())) {
      if (is_data && wave.read64(step.source[0], lane) >> 32 == k_private_aperture >> 32)
        continue;
      wave.current = &step;
      return wave.used_undefined(lane, value.origin);
    }
  };
  report(undefined_of(wave, step.source[0]), false);
  for (i32 i = 0; i < step.detail; ++i)
    report(wave.undefined_in(step.source[1].word[0] + i * wave.width), true);
  return &step + 1;
}

/// Most waves never have a value to follow.
template <StepBody body> void tracking(Wave &wave, const Step *step, unsigned lane) {
  if (wave.has_had_undefined) [[unlikely]]
    [[clang::musttail]] return chained<body>(wave, step, lane);
  GRIDTEST_NEXT_STEP(wave, step + 1, lane);
}

Spread spread_of(const Row &row) {
  const auto is_among = [&](std::initializer_list<const char *> names) {
    for (const char *name : names)
      if (Table::find(name)->run[0] == row.run[0])
        return true;
    return false;
  };
  if (is_among({"v_cndmask_b32", "v_cndmask_b16"}))
    return Spread::IfSelected;
  return is_among({"v_and_b32", "v_and_or_b32", "v_mul_lo_u32", "v_mul_u32_u24", "v_mad_u32_u24",
                   "v_mad_u64_u32", "v_mul_f32", "v_fma_f32"})
             ? Spread::UnlessZeroed
             : Spread::ToResult;
}

} // namespace

void Translation::track_result(const Row &row, Location result, std::span<const Location> sources) {
  if (!mode.has(Mode::k_tracks_undefined) || !result.is_vector())
    return;
  Step &step = emit(tracking<propagate>, result);
  std::copy_n(sources.begin(), row.source_count, step.source);
  step.detail = static_cast<i32>(spread_of(row));
}

void Translation::track_access(Location address, Location data, unsigned registers) {
  if (mode.has(Mode::k_tracks_undefined))
    emit(tracking<report_access>, {}, {address, data}).detail = static_cast<i32>(registers);
}

void Translation::track_definition(Location result, unsigned registers) {
  if (mode.has(Mode::k_tracks_undefined) && result.is_vector())
    emit(tracking<clear>, result).detail = static_cast<i32>(registers);
}

} // namespace gridtest::simulator::amdgcn
