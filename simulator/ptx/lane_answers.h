// What each operation across a warp's lanes gives one lane: shuffles, votes, matches and
// reductions.
#pragma once

#include "simulator/core/arithmetic.h"
#include "simulator/core/memory.h"
#include "simulator/ptx/instruction.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace gridtest::simulator::ptx::lane_answers {

/// What one lane sees.
struct View {
  unsigned lane;
  Mask members; ///< Those of its mask that are there.
  const uint64_t *values;
  uint32_t control; ///< A shuffle's b in the low 5 bits, and its c from bit 16.

  Mask where(uint64_t value) const {
    Mask found = 0;
    if (members == k_all_lanes)
      for (unsigned other = 0; other < k_lanes; ++other)
        found |= Mask{values[other] == value} << other;
    else
      for (const unsigned other : each_lane(members))
        found |= Mask{values[other] == value} << other;
    return found;
  }
};

struct Answer {
  uint32_t result = 0;
  bool flag = false;
  int source = -1; ///< The lane that a shuffle read.
};

enum class Direction : uint8_t { Up, Down, Butterfly, Index };

template <Direction Way> Answer shuffle(const View &view) {
  const int lane = view.lane;
  const int b = view.control & 31;
  const int segment = view.control >> 24 & 31;
  const int bound = (lane & segment) | (view.control >> 16 & 31 & ~segment);
  const int wanted = Way == Direction::Up          ? lane - b
                     : Way == Direction::Down      ? lane + b
                     : Way == Direction::Butterfly ? lane ^ b
                                                   : (lane & segment) | (b & ~segment);
  const bool is_in_range = Way == Direction::Up ? wanted >= bound : wanted <= bound;
  const int source = is_in_range ? wanted : lane;
  return {has_lane(view.members, source) ? static_cast<uint32_t>(view.values[source])
                                         : k_poison_word,
          is_in_range, source};
}

template <typename T, typename Function> Answer reduce(const View &view) {
  T total = view.values[first_lane(view.members)];
  for (const unsigned lane : each_lane(view.members & (view.members - 1)))
    total = Function()(total, static_cast<T>(view.values[lane]));
  return {static_cast<uint32_t>(total)};
}

template <bool IsMost, bool OfSizes, bool NanWins> Answer extremum(const View &view) {
  float best = NAN;
  bool has_nan = false;
  for (const unsigned lane : each_lane(view.members)) {
    const auto value = std::bit_cast<float>(
        static_cast<uint32_t>(view.values[lane] & (OfSizes ? INT32_MAX : UINT32_MAX)));
    has_nan |= std::isnan(value);
    best = IsMost ? maximum_number(value, best) : minimum_number(value, best);
  }
  return {std::isnan(best) || (NanWins && has_nan) ? INT32_MAX : std::bit_cast<uint32_t>(best)};
}

using Least = decltype([](auto a, auto b) { return std::min(a, b); });
using Most = decltype([](auto a, auto b) { return std::max(a, b); });

inline Answer match_any(const View &view) { return {view.where(view.values[view.lane])}; }

inline Answer match_all(const View &view) {
  const bool all = match_any(view).result == view.members;
  return {all ? view.members : 0, all};
}

/// When lanes with one member mask get one answer.
enum class Shares : uint8_t { Always, WithEqualValues, Never };

struct LaneOperation {
  std::string_view name; ///< Without ".sync".
  Answer (*answer)(const View &view);
  Shares shares = Shares::Always;
};

inline constexpr LaneOperation k_operations[] = {
    {"shfl.up.b32", shuffle<Direction::Up>, Shares::Never},
    {"shfl.down.b32", shuffle<Direction::Down>, Shares::Never},
    {"shfl.bfly.b32", shuffle<Direction::Butterfly>, Shares::Never},
    {"shfl.idx.b32", shuffle<Direction::Index>, Shares::Never},
    {"vote.ballot.b32", [](const View &v) { return Answer{v.where(1)}; }},
    {"vote.all.pred", [](const View &v) { return Answer{v.where(0) == 0}; }},
    {"vote.any.pred", [](const View &v) { return Answer{v.where(1) != 0}; }},
    {"vote.uni.pred", [](const View &v) { return Answer{match_all(v).flag}; }},
    {"match.any.b32", match_any, Shares::WithEqualValues},
    {"match.any.b64", match_any, Shares::WithEqualValues},
    {"match.all.b32", match_all},
    {"match.all.b64", match_all},
    {"redux.add.u32", reduce<uint32_t, std::plus<>>},
    {"redux.add.s32", reduce<uint32_t, std::plus<>>},
    {"redux.min.u32", reduce<uint32_t, Least>},
    {"redux.min.s32", reduce<int32_t, Least>},
    {"redux.max.u32", reduce<uint32_t, Most>},
    {"redux.max.s32", reduce<int32_t, Most>},
    {"redux.and.b32", reduce<uint32_t, std::bit_and<>>},
    {"redux.or.b32", reduce<uint32_t, std::bit_or<>>},
    {"redux.xor.b32", reduce<uint32_t, std::bit_xor<>>},
    {"redux.min.f32", extremum<false, false, false>},
    {"redux.min.abs.f32", extremum<false, true, false>},
    {"redux.min.NaN.f32", extremum<false, false, true>},
    {"redux.min.abs.NaN.f32", extremum<false, true, true>},
    {"redux.max.f32", extremum<true, false, false>},
    {"redux.max.abs.f32", extremum<true, true, false>},
    {"redux.max.NaN.f32", extremum<true, false, true>},
    {"redux.max.abs.NaN.f32", extremum<true, true, true>},
    {"elect",
     [](const View &v) { return Answer{first_lane(v.members), first_lane(v.members) == v.lane}; },
     Shares::Never},
    {"bar", [](const View &) { return Answer{}; }}};

} // namespace gridtest::simulator::ptx::lane_answers
