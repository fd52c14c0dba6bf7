// Sets of lanes, and the host's vector instructions for working on all lanes at once.
#pragma once

#include <bit>
#include <cstdint>

/// Compiles a function for the host's vector unit. Call it only if `host_has_vectors()`. The usual
/// pattern is one always-inlined lane function under two wrappers: one with this attribute that
/// covers the whole warp, and a plain one that loops over `each_lane`.
#if defined(__x86_64__)
#define GRIDTEST_VECTORIZED [[gnu::target("avx2,fma,bmi,bmi2,f16c,lzcnt,popcnt")]]
#else
#define GRIDTEST_VECTORIZED
#endif

namespace gridtest::simulator {

/// Whether `GRIDTEST_VECTORIZED` code may run. GRIDTEST_SIM_VECTORS=0 forbids it.
bool host_has_vectors();

using LaneMask = uint64_t;
inline constexpr unsigned k_max_lanes = 64;

constexpr LaneMask lane_bit(unsigned lane) { return LaneMask{1} << lane; }
constexpr bool has_lane(LaneMask lanes, unsigned lane) { return (lanes >> lane & 1) != 0; }
constexpr unsigned first_lane(LaneMask lanes) { return std::countr_zero(lanes); }
constexpr LaneMask lowest_lanes(unsigned count) {
  return count >= k_max_lanes ? ~LaneMask{0} : lane_bit(count) - 1;
}

/// The range behind `each_lane`, and its own iterator.
struct LaneRange {
  LaneMask rest;

  constexpr LaneRange begin() const { return *this; }
  static constexpr LaneRange end() { return {0}; }
  constexpr unsigned operator*() const { return first_lane(rest); }
  constexpr void operator++() { rest &= rest - 1; }
  constexpr bool operator==(const LaneRange &) const = default;
};

/// `for (unsigned lane : each_lane(lanes))` visits the lanes of a mask, lowest first.
constexpr LaneRange each_lane(LaneMask lanes) { return {lanes}; }

} // namespace gridtest::simulator
