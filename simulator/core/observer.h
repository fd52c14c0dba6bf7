// How a checker watches a launch. With no observer, the core makes none of these calls.
#pragma once

#include "simulator/core/warp.h"

#include <span>

namespace gridtest::simulator {

/// Valid accesses of one instruction to shared memory or to one allocation, just before they
/// happen. An instruction's lanes may come in several of these, from the lowest up.
struct Touch {
  const Warp &warp;
  const Access &access;
  LaneMask lanes;
  Position position;
  const uint64_t *addresses; ///< Indexed by `lane >> shift`, as `places` is.
  uint64_t aperture;
  std::byte *const *places;
  const Allocation *allocation; ///< Null for shared memory.
  bool in_heap;
  /// In shared memory: the lowest offset that is accessed, and the end of the highest.
  uint32_t begin, end;
  uint8_t shift = 0;   ///< Not 0 if these are the runs of a whole warp.
  uint16_t stride = 0; ///< Within those.

  bool is_by_runs() const { return shift != 0; }
  bool is_shared() const { return allocation == nullptr; }
  bool is_constant() const {
    return !is_shared() &&
           address(first_lane(lanes)) - allocation->base() < allocation->request().read_only_bytes;
  }
  /// An offset, for shared memory.
  uint64_t address(unsigned lane) const {
    return addresses[lane >> shift] + lane % k_run_lanes * stride - aperture;
  }
  std::byte *place(unsigned lane) const {
    return places[lane >> shift] + lane % k_run_lanes * stride;
  }
};

/// Tells where one execution of an instruction ends and the next begins.
class Executions {
public:
  bool begins(const Touch &touch) {
    const bool goes_on = &touch.warp == warp_ && touch.position.pc == pc_ &&
                         touch.access.kind == kind_ && (touch.lanes & -touch.lanes) > lanes_;
    warp_ = &touch.warp;
    pc_ = touch.position.pc;
    lanes_ = touch.lanes;
    kind_ = touch.access.kind;
    return !goes_on;
  }

private:
  const Warp *warp_ = nullptr;
  uint64_t pc_ = 0;
  LaneMask lanes_ = 0;
  AccessKind kind_ = AccessKind::Load;
};

class Observer {
public:
  virtual ~Observer() = default;

  /// Whether different blocks may be watched at once, on several host threads.
  virtual bool allows_helpers() const { return true; }

  /// Whether `accessed` has anything to do in a launch.
  virtual bool watches_accesses(const Launch &) const { return true; }

  virtual void launch_started(const Launch &) {}
  /// Another launch has run, from its start to its end, while this one waited.
  virtual void launch_resumed(const Launch &) {}
  virtual void launch_ended() {}
  virtual void block_started(const Block &) {}
  virtual void block_ended(const Block &) {}
  virtual void accessed(const Touch &) {}
  virtual void fenced(const Warp &, LaneMask, Ordering) {}
  virtual void arrived(const Warp &, LaneMask, const Arrival &) {}

  /// Just before the waiting lanes are released. `whole_block`: it was not given a thread count.
  virtual void barrier_opens(const Block &, unsigned /*barrier*/, bool /*whole_block*/) {}

  virtual void lanes_synchronized(const Warp &, LaneMask) {}
  virtual void allocated(const Warp &, unsigned /*lane*/, uint64_t /*address*/, uint64_t /*size*/) {
  }
  virtual void left_local(const Warp &, unsigned /*lane*/, int32_t /*offset*/,
                          const protocol::Fact &) {}

  virtual bool tracks_undefined() const { return false; }
  virtual void used_undefined(const Warp &, const Undefined &) {}

  /// The one call that may come from any thread, also during a launch.
  virtual void scope_changed(bool /*next_is_checked*/) {}
};

/// Words where an address is: "offset 8 of 'table' (64 bytes) in shared memory".
std::string describe_place(const Launch &launch, bool is_shared, uint64_t address);

} // namespace gridtest::simulator
