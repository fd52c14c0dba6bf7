// The latest atomics, fences and barriers of a launch. When two accesses are unordered, they show
// whether the program meant to order them, and what it left out. No verdict rests on them.
#pragma once

#include "simulator/checkers/race/record.h"

#include <optional>

namespace gridtest::simulator::race {

struct Event {
  enum class Kind : uint8_t { Atomic, Fence, Barrier, WarpBarrier };

  Kind kind;
  Record by; ///< With the time before any tick.
  Ordering ordering = {};
  const std::byte *word = nullptr;
  bool reads = false;
  bool writes = false;
};

/// One thread's atomic read has observed another's write.
struct Handover {
  Event write, read;
  Scope released = Scope::None; ///< The widest between the writer's learning and its write.
  Scope acquired = Scope::None; ///< The widest since the read.

  Scope needed() const {
    return write.by.block() == read.by.block() ? Scope::Block : Scope::Device;
  }
};

class Trail {
public:
  void clear(bool lockstep);
  void add(const Event &event);

  /// The handovers that lead from the first lane of one record to that of the other, or none.
  std::vector<Handover> find_path(const Record &earlier, const Record &present) const;

  /// Whether a path from that record may have been forgotten.
  bool may_have_lost(const Record &earlier) const { return earlier.time <= forgotten_write_; }

private:
  static constexpr size_t k_events_kept = size_t{1} << 17;

  std::vector<Event> events_;
  uint64_t count_ = 0;
  Time forgotten_write_ = 0;
  bool lockstep_ = false;
};

} // namespace gridtest::simulator::race
