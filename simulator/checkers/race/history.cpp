#include "simulator/checkers/race/history.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

namespace gridtest::simulator::race {
namespace {

bool is_gone(const Record &record) { return record.bytes == 0; }

} // namespace

void History::clear() {
  crowds_.clear();
  unused_.clear();
  grown_ = 0;
}

bool History::gather(Record &slot, const Record &present, const BlockOrder &block) {
  if (slot.is_plain && present.is_plain && covers(slot, present) &&
      order_.class_of(slot) == Order::k_orphan)
    return false;
  if (covers(present, slot) && order_.unordered(slot, present, block, false) == 0) {
    slot = present;
    return false;
  }
  if (unused_.empty()) {
    unused_.push_back(crowds_.size());
    crowds_.emplace_back();
  }
  crowds_[unused_.back()].assign({slot, present});
  slot = {.time = present.time,
          .is_plain = slot.is_plain && present.is_plain,
          .is_inert = slot.is_inert && present.is_inert,
          .is_crowd = true,
          .warp = unused_.back()};
  unused_.pop_back();
  return true;
}

/// It leaves half the room free, so that adding takes constant time on average.
void History::make_room(Crowd &crowd, const Record &present, const BlockOrder &block) {
  llvm::SmallDenseMap<uint32_t, Record, 32> later = {{present.warp, present}};
  for (Record &member : llvm::reverse(crowd)) {
    const auto [found, is_last] = later.try_emplace(member.warp, member);
    Record &own = found->second;
    if (!is_last && covers(own, member))
      member.lanes &= ~own.lanes;
    if (own.site == member.site && own.bytes == member.bytes)
      own.lanes |= member.lanes;
    if (member.lanes == 0 ||
        (covers(present, member) && order_.unordered(member, present, block, false) == 0))
      member.bytes = 0;
  }
  drop_alike(crowd);
  const size_t before = crowd.capacity();
  crowd.reserve(2 * crowd.size());
  grown_ += crowd.capacity() - before;
}

/// The latest of a class stays, since a read may yet observe the earlier writes and not that one.
void History::drop_alike(Crowd &crowd) const {
  llvm::SmallDenseMap<uint64_t, Record, 8> kept;
  for (Record &member : llvm::reverse(crowd)) {
    const uint64_t kind = is_gone(member) ? Order::k_open : order_.class_of(member);
    if (kind == Order::k_open)
      continue;
    const auto [found, is_first] =
        kept.try_emplace(kind << 5 | member.bytes << 1 | member.is_plain, member);
    if (!is_first && covers(found->second, member))
      member.bytes = 0;
    else
      found->second = member;
  }
  llvm::erase_if(crowd, is_gone);
}

void History::shrink(Record &slot) {
  Crowd &crowd = crowds_[slot.warp];
  llvm::erase_if(crowd, is_gone);
  if (crowd.size() > 1)
    return;
  unused_.push_back(slot.warp);
  slot = crowd.empty() ? Record{} : crowd.front();
}

void History::settle(Record &slot, uint32_t block) {
  // A large crowd is thinned as it grows.
  constexpr size_t k_most_settled = 4 * size_t{k_warps_per_block};
  if (!slot.is_crowd || slot.time < order_.beginning() ||
      crowds_[slot.warp].size() > k_most_settled || crowds_[slot.warp].back().block() != block)
    return;
  drop_alike(crowds_[slot.warp]);
  shrink(slot);
}

} // namespace gridtest::simulator::race
