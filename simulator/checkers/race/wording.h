// Words what `race` and `fence` find.
#pragma once

#include "simulator/checkers/race/trail.h"

namespace gridtest::simulator::race {

/// Two accesses that the memory model leaves unordered.
struct Conflict {
  const Launch &launch;
  std::span<const Site> sites;
  Record earlier, present; ///< Each with one lane.
  std::string place;
  bool is_volatile; ///< Whether only `--check volatile` makes it one.
};

void report_race(const Conflict &conflict);
void report_missing_fence(const Conflict &conflict, std::span<const Handover> path);
/// Both accesses are atomic.
void report_narrow_scope(const Conflict &conflict);

} // namespace gridtest::simulator::race
