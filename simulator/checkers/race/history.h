// Keeps, for one word's reads or its writes, every access that a later one could race with.
//
// A *slot* is one record. When a second must be kept, the slot stands for a *crowd* instead: its
// `warp` is the crowd's number, its time the latest, and it is plain or inert if all the members
// are. A record goes once any race with it would also be a race with another that stays, so most
// crowds are brief.
#pragma once

#include "simulator/checkers/race/order.h"

namespace gridtest::simulator::race {

class History {
public:
  explicit History(const Order &order) : order_(order) {}

  /// After `Order::begin`.
  void clear();

  /// Oldest first. The slot must be of this launch.
  std::span<const Record> members(const Record &slot) const {
    return slot.is_crowd ? std::span<const Record>(crowds_[slot.warp]) : std::span(&slot, 1);
  }

  /// Records from before `floor` are of no more interest. True if the present block has now joined
  /// a crowd, which it should then `settle` when it has ended.
  ///
  /// Calls get copies, so that `present` can stay in registers: to read it whole just after its
  /// fields were stored stalls the processor.
  [[gnu::always_inline]] bool add(Record &slot, const Record &present, const BlockOrder &block,
                                  Time floor) {
    if (!slot.is_crowd || slot.time < order_.beginning()) {
      if (slot.time < floor || replaces(present, slot, block)) {
        slot = present;
        return false;
      }
      if (join(slot, present))
        return false;
      return gather(slot, Record(present), block);
    }
    Crowd &crowd = crowds_[slot.warp];
    const bool is_stale = slot.time < floor;
    slot.time = present.time;
    slot.is_plain = (slot.is_plain || is_stale) && present.is_plain;
    slot.is_inert = (slot.is_inert || is_stale) && present.is_inert;
    if (is_stale)
      crowd.clear();
    else if (join(crowd.back(), present))
      return false;
    const bool is_newcomer = is_stale || crowd.back().block() != present.block();
    if (crowd.size() == crowd.capacity()) [[unlikely]]
      make_room(crowd, Record(present), block);
    crowd.emplace_back() = present;
    return is_newcomer;
  }

  /// Takes the bytes out of the records for which `goes` is true.
  template <typename Goes> void forget(Record &slot, unsigned bytes, Goes goes) {
    if (slot.time < order_.beginning())
      return;
    for (Record &member :
         slot.is_crowd ? std::span<Record>(crowds_[slot.warp]) : std::span(&slot, 1))
      if ((member.bytes & bytes) != 0 && goes(member))
        member.bytes &= ~bytes;
    if (slot.is_crowd)
      shrink(slot);
    else if (slot.bytes == 0)
      slot = {};
  }
  void forget(Record &slot, unsigned bytes) {
    forget(slot, bytes, [](const Record &) { return true; });
  }

  /// Does nothing if another block has joined since, for that one will.
  void settle(Record &slot, uint32_t block);

  uint64_t bytes() const { return crowds_.size() * sizeof(Crowd) + grown_ * sizeof(Record); }

private:
  using Crowd = llvm::SmallVector<Record, 3>;

  /// Whether all that conflicts with `other` conflicts with `record`.
  static bool covers(const Record &record, const Record &other) {
    return (other.bytes & ~record.bytes) == 0 &&
           (record.is_plain || other.is_inert || record.site == other.site);
  }

  bool replaces(const Record &present, const Record &earlier, const BlockOrder &block) const {
    return covers(present, earlier) && order_.plainly_precedes(earlier, present, block);
  }

  /// Adds lanes to a record that differs in nothing else.
  static bool join(Record &earlier, const Record &present) {
    if (earlier.warp != present.warp || std::memcmp(&earlier, &present, 8) != 0)
      return false;
    earlier.lanes |= present.lanes;
    return true;
  }

  bool gather(Record &slot, const Record &present, const BlockOrder &block);
  void make_room(Crowd &crowd, const Record &present, const BlockOrder &block);
  void drop_alike(Crowd &crowd) const;
  void shrink(Record &slot);

  const Order &order_;
  std::vector<Crowd> crowds_;
  std::vector<uint32_t> unused_;
  uint64_t grown_ = 0; ///< Room for records beyond the crowds' own.
};

} // namespace gridtest::simulator::race
