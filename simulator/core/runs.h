// The quick way for a whole warp to reach memory.
//
// Lanes that follow each other mostly have the same address, or addresses a constant stride apart.
// Eight such lanes are a *run*: its ends are all that must be checked, and it often moves as one of
// the host's vectors. An access that is not made of runs takes the general way, lane by lane.
#pragma once

#include "simulator/core/lanes.h"

#include <cstddef>
#include <cstring>

namespace gridtest::simulator {

inline constexpr unsigned k_run_lanes = 8;
/// A run with a longer stride would not lie in one window.
inline constexpr uint64_t k_longest_stride = 8192;

struct Run {
  std::byte *first;
  uint64_t stride;
};

template <typename T, unsigned Count = k_run_lanes>
using LaneVector [[clang::ext_vector_type(Count), gnu::aligned(sizeof(T)), gnu::may_alias]] = T;

/// Whether eight addresses go up from the first in steps of `stride`.
GRIDTEST_VECTORIZED [[gnu::always_inline]] inline bool has_stride(const uint32_t *addresses,
                                                                  uint32_t stride) {
  using Vector = LaneVector<uint32_t>;
  const Vector expected = Vector{0, 1, 2, 3, 4, 5, 6, 7} * stride + addresses[0];
  return __builtin_reduce_or(*reinterpret_cast<const Vector *>(addresses) ^ expected) == 0;
}

GRIDTEST_VECTORIZED [[gnu::always_inline]] inline bool has_stride(const uint64_t *addresses,
                                                                  uint32_t stride) {
  using Vector = LaneVector<uint64_t, 4>;
  const auto *halves = reinterpret_cast<const Vector *>(addresses);
  const Vector expected = Vector{0, 1, 2, 3} * uint64_t{stride} + addresses[0];
  return __builtin_reduce_or((halves[0] ^ expected) |
                             (halves[1] ^ (expected + 4 * uint64_t{stride}))) == 0;
}

/// Loads a `T` for each lane, from `offset` bytes into its access, and extends it to an `Element`.
template <typename T, typename Element>
GRIDTEST_VECTORIZED [[gnu::always_inline]] inline void load_run(Run run, size_t offset,
                                                                Element *row) {
  const auto value_of = [&](size_t lane) {
    T value;
    std::memcpy(&value, run.first + offset + lane * run.stride, sizeof value);
    return value;
  };
  LaneVector<T> values;
  if (run.stride == sizeof(T))
    std::memcpy(&values, run.first + offset, sizeof values);
  else if (run.stride == 0)
    values = value_of(0);
  else
#pragma clang loop unroll(full)
    for (unsigned lane = 0; lane < k_run_lanes; ++lane)
      values[lane] = value_of(lane);
  *reinterpret_cast<LaneVector<Element> *>(row) =
      __builtin_convertvector(values, LaneVector<Element>);
}

template <typename T, typename Element>
GRIDTEST_VECTORIZED [[gnu::always_inline]] inline void store_run(Run run, size_t offset,
                                                                 const Element *row) {
  if (sizeof(T) == sizeof(Element) && run.stride == sizeof(T))
    std::memcpy(run.first + offset, row, k_run_lanes * sizeof(T));
  else
    for (unsigned lane = 0; lane < k_run_lanes; ++lane)
      std::memcpy(run.first + offset + lane * run.stride, row + lane, sizeof(T));
}

} // namespace gridtest::simulator
