// How a checker watches a launch. With no observer, the core makes none of these calls and takes
// its fast paths. With one, a launch runs on one host thread.
#pragma once

#include "simulator/core/warp.h"

#include <span>

namespace gridtest::simulator {

/// One lane's valid access to shared or global memory, just before it happens.
struct Touch {
  const Warp &warp;
  unsigned lane;
  const Access &access;
  uint64_t address;             ///< An offset, for shared memory.
  const Allocation *allocation; ///< Null for shared memory.
  bool in_heap;

  bool is_shared() const { return allocation == nullptr; }
};

class Observer {
public:
  virtual ~Observer() = default;

  virtual void launch_started(const Launch &) {}
  /// Another launch runs, from its start to its end, between these two.
  virtual void launch_paused() {}
  virtual void launch_resumed(const Launch &, std::span<const std::unique_ptr<Block>>) {}
  virtual void block_started(const Block &) {}
  virtual void accessed(const Touch &) {}
  virtual void arrived(const Warp &, LaneMask, const Arrival &) {}

  /// Just before the waiting lanes are released. `whole_block`: it was not given a thread count.
  virtual void barrier_opens(const Block &, unsigned /*barrier*/, bool /*whole_block*/) {}

  virtual void lanes_synchronized(const Warp &, LaneMask) {}
  virtual void allocated(const Warp &, unsigned /*lane*/, uint64_t /*address*/, uint64_t /*size*/) {
  }

  virtual bool tracks_undefined() const { return false; }
  virtual void used_undefined(const Warp &, unsigned /*lane*/, uint64_t /*origin_pc*/) {}

  /// The one call that may come from any thread, also during a launch.
  virtual void scope_changed(bool /*next_is_checked*/) {}
};

/// Words where an access is: "offset 8 of 'table' (64 bytes) in shared memory".
std::string describe_place(const Touch &touch);

} // namespace gridtest::simulator
