// Works out which accesses the memory model puts before which.
//
// An *agent* is a thread, or a warp whose lanes are in lockstep. It *knows* of the accesses that
// happen before its next one. A barrier for the whole block or warp is only a time, so most kernels
// need no more. Other knowledge travels through flags: a release takes a snapshot, an atomic write
// leaves it at the flag, an atomic read *sees* it there, and an acquire makes it known.
//
// Two idioms go beyond the model, because hardware keeps them. An atomic or volatile access comes
// after all that its agent has merely seen. And agents that meet at a barrier share what they have
// seen and released, so that the fence and the atomic may be in different threads.
#pragma once

#include "simulator/checkers/race/record.h"
#include "simulator/core/block.h"

#include <llvm/ADT/SmallVector.h>

namespace gridtest::simulator::race {

/// What the atomic writes to one word have left there.
struct Flag {
  Knowledge for_device;
  llvm::SmallVector<std::pair<uint32_t, Knowledge>, 1> for_blocks;
  bool is_polled = false;
};

struct Agent {
  struct Release {
    Knowledge others;
    Time own = 0;

    bool operator==(const Release &) const = default;
  };

  Knowledge known;
  Knowledge seen[2]; ///< These two for the block, then for the device.
  Release released[2];

  bool operator==(const Agent &) const = default;
};

struct BlockOrder {
  uint32_t number = 0;
  Time barrier = 0;
  Time synchronized[k_warps_per_block] = {};
  Agent common;               ///< What all its agents have besides their own.
  std::vector<Agent> agents;  ///< Empty while none has anything.
  Agent meetings[k_barriers]; ///< What has been brought to barriers that have a thread count.
  Time quiet_until = 0;       ///< Its last barrier before it first released for the device.
  Time last_release = 0;
  mutable Knowledge from_barrier; ///< What all its agents know, once that has been asked.
};

class Order {
public:
  /// All that came before is over.
  void begin(const Launch &launch);
  Time beginning() const { return beginning_; }
  Time now() const { return now_; }
  Time tick() { return ++now_; }

  void start(BlockOrder &block, uint32_t number);
  void end(BlockOrder &block);
  void pass_barrier(BlockOrder &block);
  void arrive(BlockOrder &block, const Warp &warp, LaneMask lanes, unsigned barrier);
  void leave(BlockOrder &block, const Block &waiting, unsigned barrier);
  void synchronize(BlockOrder &block, const Warp &warp, LaneMask lanes);
  void fence(BlockOrder &block, const Warp &warp, LaneMask lanes, Ordering fence);

  void read(BlockOrder &block, const Record &access, Ordering ordering, const Flag &flag) const;
  /// Whether `write` would leave anything.
  bool publishes(const BlockOrder &block, const Record &access, Ordering ordering) const;
  /// The clock must tick before the warp's next instruction.
  void write(BlockOrder &block, const Record &access, Ordering ordering, Flag &flag) const;

  /// Whether each lane of `earlier` is before some lane of `present`, for a simple reason.
  bool plainly_precedes(const Record &earlier, const Record &present,
                        const BlockOrder &block) const {
    if (earlier.warp != present.warp)
      return earlier.block() == block.number && earlier.time < block.barrier;
    return lockstep_ || (earlier.lanes & ~present.lanes) == 0 || earlier.time < block.barrier ||
           earlier.time < block.synchronized[earlier.warp % k_warps_per_block];
  }

  /// The lanes of `earlier` that are not before the first lane of `present`.
  uint32_t unordered(const Record &earlier, const Record &present, const BlockOrder &block,
                     bool counts_seen) const;

  /// Records with the same class, unless that is `k_open`, will be ordered or not all alike.
  /// Nothing will ever be ordered after an orphan.
  static constexpr uint64_t k_open = 0, k_orphan = 1;
  uint64_t class_of(const Record &record) const {
    if (record.block() >= fates_.size())
      return k_open;
    const Fate fate = fates_[record.block()];
    return record.time >= fate.last_release ? k_orphan
           : record.time < fate.quiet_until ? uint64_t{record.block()} + 2
                                            : k_open;
  }

private:
  /// Of a block that has ended.
  struct Fate {
    Time quiet_until = 0;
    Time last_release = UINT32_MAX;
  };

  unsigned agent_number(uint32_t warp, unsigned lane) const {
    return lockstep_ ? warp % k_warps_per_block : warp % k_warps_per_block * 32 + lane;
  }
  Agent &agent(BlockOrder &block, uint32_t warp, unsigned lane) const;
  LaneMask agents_of(LaneMask lanes) const { return lockstep_ ? 1 : lanes; }
  Knowledge itself(uint32_t warp, unsigned lane, Time time) const;
  Knowledge from_barriers(const BlockOrder &block, uint32_t warp) const;
  void gather(BlockOrder &block, uint32_t warp, LaneMask lanes, Agent &joint) const;
  void bring(BlockOrder &block, const Warp &warp, LaneMask lanes, Agent &joint);
  void share(BlockOrder &block, uint32_t warp, LaneMask lanes, const Agent &joint) const;

  Time now_ = 0;
  Time beginning_ = 0;
  bool lockstep_ = false;
  unsigned warps_ = 0; ///< Of a block.
  std::vector<Fate> fates_;
};

inline uint32_t number_of(const Warp &warp) {
  return warp.block().number() * k_warps_per_block + warp.index();
}

} // namespace gridtest::simulator::race
