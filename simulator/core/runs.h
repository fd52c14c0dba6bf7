// The quick way for a whole warp to reach memory.
//
// Lanes that follow each other mostly have the same address, or addresses a constant stride apart.
// Eight such lanes are a *run*: its ends are all that must be checked, and it often moves as one of
// the host's vectors. An access that is not made of runs of one stride takes the general way, lane
// by lane.
#pragma once

#include "simulator/core/lanes.h"

#include <cstddef>
#include <cstring>

namespace gridtest::simulator {

inline constexpr size_t k_run_lanes = 8;
/// A run with a longer stride would not lie in one window.
inline constexpr uint64_t k_longest_stride = 8192;

template <typename T, unsigned Count = k_run_lanes>
using LaneVector [[clang::ext_vector_type(Count), gnu::aligned(sizeof(T)), gnu::may_alias]] = T;

/// The accesses of a warp of `Lanes`.
template <size_t Lanes> struct Runs {
  static constexpr size_t k_count = Lanes / k_run_lanes;

  uint64_t stride;
  uint64_t addresses[k_count]; ///< Of each run's first lane.
  std::byte *places[k_count];  ///< The same, once they are located.

  /// Whether in each run of a row, the values go up from the first in steps of `step`.
  template <typename T>
  GRIDTEST_VECTORIZED [[gnu::always_inline]] static bool has_stride(const T *row, uint32_t step) {
    constexpr size_t k_width = 32 / sizeof(T);
    using Vector = LaneVector<T, k_width>;
    Vector ramp, differences = 0;
#pragma clang loop unroll(full)
    for (size_t lane = 0; lane < k_width; ++lane)
      ramp[lane] = lane;
    ramp *= T{step};
#pragma clang loop unroll(full)
    for (size_t lane = 0; lane < Lanes; lane += k_width) {
      const size_t in_run = lane % k_run_lanes;
      const Vector offsets = ramp + static_cast<T>(in_run * step);
      differences |= *reinterpret_cast<const Vector *>(row + lane) ^ (offsets + row[lane - in_run]);
    }
    return __builtin_reduce_or(differences) == 0;
  }

  /// Loads a `T` for each lane, from `offset` bytes into its access, and extends it to an
  /// `Element`.
  template <typename T, typename Element>
  GRIDTEST_VECTORIZED [[gnu::always_inline]] void load(size_t offset, Element *row) const {
    using Values = LaneVector<T>;
    using Elements = LaneVector<Element>;
    auto *to = reinterpret_cast<Elements *>(row);
    if (stride == sizeof(T)) {
#pragma clang loop unroll(full)
      for (size_t run = 0; run < k_count; ++run)
        to[run] = __builtin_convertvector(read<Values>(places[run] + offset), Elements);
    } else if (stride == 0) {
#pragma clang loop unroll(full)
      for (size_t run = 0; run < k_count; ++run)
        to[run] = __builtin_convertvector(Values(read<T>(places[run] + offset)), Elements);
    } else {
#pragma clang loop unroll(full)
      for (size_t run = 0; run < k_count; ++run)
        gather<T>(places[run] + offset, stride, row + run * k_run_lanes);
    }
  }

  template <typename T, typename Element>
  GRIDTEST_VECTORIZED [[gnu::always_inline]] void store(size_t offset, const Element *row) const {
#pragma clang loop unroll(full)
    for (size_t run = 0; run < k_count; ++run, row += k_run_lanes) {
      if (sizeof(T) == sizeof(Element) && stride == sizeof(T))
        std::memcpy(places[run] + offset, row, k_run_lanes * sizeof(T));
      else
        scatter<T>(places[run] + offset, stride, row);
    }
  }

private:
  template <typename T> GRIDTEST_VECTORIZED [[gnu::always_inline]] static T read(const void *from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
  }

  // Inlined, these would have every lane's address worked out before the stride is looked at.
  template <typename T, typename Element>
  [[gnu::noinline]] static void gather(const std::byte *from, size_t step, Element *row) {
    for (size_t lane = 0; lane < k_run_lanes; ++lane) {
      T value;
      std::memcpy(&value, from + lane * step, sizeof value);
      row[lane] = static_cast<Element>(value); // NOLINT(bugprone-signed-char-misuse): it extends.
    }
  }

  template <typename T, typename Element>
  [[gnu::noinline]] static void scatter(std::byte *to, size_t step, const Element *row) {
    for (size_t lane = 0; lane < k_run_lanes; ++lane)
      std::memcpy(to + lane * step, row + lane, sizeof(T));
  }
};

} // namespace gridtest::simulator
