// What is remembered of an access.
#pragma once

#include "simulator/checkers/race/knowledge.h"
#include "simulator/core/findings.h"
#include "simulator/core/observer.h"

namespace gridtest::simulator::race {

inline constexpr unsigned k_warps_per_block = 32; ///< At most.
inline constexpr uint64_t k_most_blocks = (uint64_t{1} << 32) / k_warps_per_block;
inline constexpr uint32_t k_most_sites = 1U << 24;

/// Some lanes of one warp have accessed one word.
struct Record {
  Time time = 0;
  uint32_t site : 24 = 0;
  uint32_t bytes : 4 = 0;    ///< Of the word, as a mask.
  uint32_t is_upper : 1 = 0; ///< Whether `lanes` begin at lane 32.
  uint32_t is_plain : 1 = 0; ///< Neither atomic nor volatile.
  uint32_t is_inert : 1 = 0; ///< An atomic that includes all who can reach the word.
  uint32_t is_crowd : 1 = 0; ///< It stands for several: see history.h.
  uint32_t warp = 0;         ///< In the launch.
  uint32_t lanes = 0;

  uint32_t block() const { return warp / k_warps_per_block; }
  unsigned lane() const { return first_lane(lanes) + 32 * is_upper; } ///< The first.
  LaneMask all_lanes() const { return LaneMask{lanes} << 32 * is_upper; }

  /// Of a wide wave it keeps one half, which loses nothing because such lanes are in lockstep.
  void set_lanes(LaneMask all) {
    is_upper = static_cast<uint32_t>(all) == 0;
    lanes = all >> 32 * is_upper;
  }
};
static_assert(sizeof(Record) == 16);

/// An instruction with its callers. Sites are numbered as they are met.
struct Site {
  std::vector<uint64_t> pcs;
  Access access; ///< A volatile one that is not taken for plain has become an atomic here.
};

/// Where an access of a launch was made, by the record's first lane.
inline StackTrace trace_of(const Launch &launch, const Record &record, const Site &site) {
  return {
      launch.code, launch.blocks.position_of(record.block()),
      launch.threads.position_of(record.warp % k_warps_per_block * launch.lanes + record.lane()),
      site.pcs};
}

} // namespace gridtest::simulator::race
