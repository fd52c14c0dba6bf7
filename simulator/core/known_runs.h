// The quickest way for a whole warp to load words from shared memory.
//
// Tiled kernels load many times at constant offsets from the same few registers. Comparing such a
// register with a copy of it costs less than finding its runs again (see runs.h).
#pragma once

#include "simulator/core/warp.h"

namespace gridtest::simulator {

/// `E` is the type of a register's elements.
template <typename E, size_t MostLanes> class KnownRuns {
public:
  /// Loads `words` of them for each lane, at `offset` from its element of `addresses`, to the rows
  /// that `row_for` gives. False, with no effect, if the access must go another way.
  template <size_t Lanes, bool IsChecked, typename RowFor>
  GRIDTEST_VECTORIZED [[gnu::always_inline]] bool load(Warp &warp, const Access &access,
                                                       const E *addresses, E offset, unsigned words,
                                                       unsigned alignment, RowFor row_for) {
    using Vector = LaneVector<E, 32 / sizeof(E)>;
    const Shape &shape = shapes_[shapes_[0].source == addresses ? 0 : 1];
    Vector differences = 0;
#pragma clang loop unroll(full)
    for (size_t lane = 0; lane < Lanes; lane += 32 / sizeof(E))
      differences |= *reinterpret_cast<const Vector *>(addresses + lane) ^
                     *reinterpret_cast<const Vector *>(shape.addresses + lane);
    const E first = shape.lowest + offset;
    if (__builtin_reduce_or(differences) != 0 || words > shape.most_words ||
        ((first | shape.bits) & (alignment - 1)) != 0)
      return false;
    const uint32_t span = shape.span + 4 * words;
    std::byte *bytes = warp.try_shared(first, span);
    if (bytes == nullptr)
      return false;
    if constexpr (IsChecked) {
      Runs<Lanes> runs;
#pragma clang loop unroll(full)
      for (size_t run = 0; run < runs.k_count; ++run) {
        runs.addresses[run] = first + shape.offsets[run];
        runs.places[run] = bytes + shape.offsets[run];
      }
      if (!warp.show_runs(access, shape.stride, runs.addresses, runs.places, first, first + span))
        return false;
    }
    warp.count_loaded(Lanes * 4 * words);
    using Words = LaneVector<uint32_t>;
    if (shape.stride != 0) {
      auto *row = reinterpret_cast<Words *>(row_for(0));
#pragma clang loop unroll(full)
      for (size_t run = 0; run < Lanes / k_run_lanes; ++run)
        std::memcpy(row + run, bytes + shape.offsets[run], sizeof(Words));
      return true;
    }
    for (unsigned word = 0; word < words; ++word, bytes += 4) {
      auto *row = reinterpret_cast<Words *>(row_for(word));
#pragma clang loop unroll(full)
      for (size_t run = 0; run < Lanes / k_run_lanes; ++run)
        row[run] = *reinterpret_cast<const Word *>(bytes + shape.offsets[run]);
    }
    return true;
  }

  /// For a register whose elements make runs of this stride.
  template <size_t Lanes>
  GRIDTEST_VECTORIZED [[gnu::always_inline]] void remember(const E *addresses, uint64_t stride) {
    if (stride != 0 && stride != 4)
      return;
    latest_ = shapes_[0].source == addresses ? 0 : shapes_[1].source == addresses ? 1 : 1 - latest_;
    Shape &shape = shapes_[latest_];
    std::memcpy(shape.addresses, addresses, Lanes * sizeof(E));
    shape.source = addresses;
    shape.stride = stride;
    E lowest = addresses[0], highest = addresses[0];
    for (size_t lane = 0; lane < Lanes; lane += k_run_lanes) {
      lowest = std::min(lowest, addresses[lane]);
      highest = std::max(highest, addresses[lane]);
    }
    shape.lowest = lowest;
    shape.bits = 0;
    for (size_t run = 0; run < Lanes / k_run_lanes; ++run)
      shape.bits |= shape.offsets[run] = addresses[run * k_run_lanes] - lowest;
    shape.span = highest - lowest + (k_run_lanes - 1) * stride;
    shape.most_words = highest - lowest > UINT32_MAX / 2 ? 0 : stride == 0 ? 4 : 1;
  }

private:
  using Word [[gnu::aligned(1), gnu::may_alias]] = uint32_t;

  struct Shape {
    alignas(32) E addresses[MostLanes] = {};
    const E *source = nullptr;
    E lowest = 0;
    uint32_t span = 0; ///< From the lowest address to the highest.
    uint32_t bits = 0; ///< Of all the offsets.
    uint8_t stride = 0;
    uint8_t most_words = 0;
    uint32_t offsets[MostLanes / k_run_lanes] = {}; ///< Of each run, from the lowest address.
  };

  Shape shapes_[2];
  unsigned latest_ = 0;
};

} // namespace gridtest::simulator
