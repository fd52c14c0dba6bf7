// A conflict that is unordered is a missing fence if atomics lead from one side to the other, and
// otherwise a race.
#include "simulator/checkers/race/judge.h"

#include "simulator/checkers/race/wording.h"

namespace gridtest::simulator::race {
namespace {

/// While only one of `race` and `fence` is on, two sites' conflicts are classified this often.
constexpr uint8_t k_most_classified = 16;

bool is_polled(const Visit &visit) {
  const auto found = visit.flags.find(visit.word);
  return found != visit.flags.end() && found->second.is_polled;
}

} // namespace

/// The lane of the present execution whose store to this word a record stands for, if any.
std::optional<unsigned> Judge::fellow_lane(const Visit &visit, const Record &earlier) const {
  if (earlier.warp == visit.record.warp && earlier.site == visit.record.site)
    for (const unsigned lane : each_lane(earlier.all_lanes() & lanes_done_))
      if (places_[lane] == visit.touch.place(visit.record.lane()))
        return lane;
  return std::nullopt;
}

bool Judge::keeps_value(const Visit &visit, const Record &earlier) const {
  const unsigned lane = visit.record.lane();
  std::array<std::byte, 64> ours, theirs;
  visit.touch.warp.stored_bytes(lane, ours);
  const std::byte *before = visit.touch.place(lane);
  if (const std::optional<unsigned> fellow = fellow_lane(visit, earlier)) {
    visit.touch.warp.stored_bytes(*fellow, theirs);
    before = theirs.data();
  }
  const ptrdiff_t offset = visit.word - visit.touch.place(lane);
  for (const unsigned byte : each_lane(visit.record.bytes))
    if (ours[offset + byte] != before[offset + byte])
      return false;
  return true;
}

/// Lanes that store the same value agree, unless they have just read the word, as in `count++`.
void Judge::compare_lanes(const Visit &visit, const Record &writes, const Record *reads) {
  if (writes.time != visit.record.time)
    return;
  const Record earlier = history_.members(writes).back();
  if (!fellow_lane(visit, earlier) || clash(visit, earlier) == Clash::None)
    return;
  const Record read =
      reads != nullptr && reads->time >= std::max(visit.floor, visit.block.order.barrier)
          ? history_.members(*reads).back()
          : Record{};
  const bool is_update =
      (read.bytes & visit.record.bytes) != 0 && read.warp == visit.record.warp && !read.is_inert;
  if (is_update || !keeps_value(visit, earlier))
    classify(visit, earlier, visit.record, clash(visit, earlier));
}

Judge::Clash Judge::clash(const Visit &visit, const Record &earlier) const {
  const Record &present = visit.record;
  const Access *sides[] = {&sites_.access_of(earlier), &sites_.access_of(present)};
  if (earlier.is_plain || present.is_plain)
    return Clash::Plain;
  for (const unsigned side : {0, 1}) {
    const Access &own = *sides[side], &other = *sides[1 - side];
    const bool is_read_as_flag = own.writes() && other.kind != AccessKind::Store &&
                                 other.ordering.strength != Strength::Volatile;
    if (own.ordering.strength == Strength::Volatile && !is_read_as_flag && !is_polled(visit))
      return visit.touch.is_shared() ? Clash::Plain : Clash::Volatile;
  }
  const Scope needed = earlier.block() != present.block() ? Scope::Device
                       : earlier.warp != present.warp     ? Scope::Block
                                                          : Scope::Warp;
  return std::min(sides[0]->ordering.scope, sides[1]->ordering.scope) < needed ? Clash::Scope
                                                                               : Clash::None;
}

void Judge::compare(const Visit &visit, const Record &slot, const Record *reads) {
  // So that a whole grid can update one counter, or set one word to the same value.
  if ((slot.is_inert && visit.record.is_inert) ||
      (slot.is_crowd && slot.is_plain && visit.touch.access.stage == CopyStage::None &&
       agree(visit, history_.members(slot).back())))
    return;
  const BlockOrder &block = visit.block.order;
  for (Record earlier : history_.members(slot)) {
    const bool is_before_barrier = earlier.block() == block.number && earlier.time < block.barrier;
    if ((earlier.bytes & visit.record.bytes) == 0 || earlier.time < visit.floor ||
        is_before_barrier)
      continue;
    for (Record present = visit.record; present.lanes != 0; present.lanes &= present.lanes - 1) {
      const uint32_t lanes = order_.unordered(earlier, present, block, !present.is_plain);
      const Clash kind = lanes != 0 ? clash(visit, earlier) : Clash::None;
      if (kind == Clash::None || is_observed(visit, earlier, present, reads) ||
          (kind != Clash::Scope && agree(visit, earlier)))
        continue;
      earlier.lanes = lanes;
      classify(visit, earlier, present, kind);
      break;
    }
  }
}

/// An atomic write comes before all that follows a read of it, with or without a fence.
bool Judge::is_observed(const Visit &visit, const Record &write, const Record &present,
                        const Record *reads) const {
  return !write.is_plain && reads != nullptr && reads->time > write.time &&
         std::ranges::any_of(history_.members(*reads), [&](const Record &read) {
           return read.time > write.time && (read.bytes & write.bytes) != 0 &&
                  order_.unordered(read, present, visit.block.order, !present.is_plain) !=
                      read.lanes;
         });
}

bool Judge::agree(const Visit &visit, const Record &earlier) const {
  const Access &first = sites_.access_of(earlier), &second = visit.touch.access;
  if (first.kind != AccessKind::Store || second.kind != AccessKind::Store)
    return false;
  // Two copies are compared when both have landed.
  if (first.stage != CopyStage::None && second.stage != CopyStage::None &&
      (first.stage == CopyStage::Issued || second.stage == CopyStage::Issued))
    return true;
  return keeps_value(visit, earlier);
}

void Judge::classify(const Visit &visit, const Record &earlier, const Record &present, Clash kind) {
  uint8_t &times = classified_[uint64_t{earlier.site} << 32 | present.site];
  if (times == k_most_classified)
    return;
  const uint8_t before = std::exchange(times, k_most_classified);
  const Conflict conflict{visit.touch.warp.launch(),
                          sites_.all(),
                          earlier,
                          present,
                          describe_place(visit.touch.warp.launch(), visit.touch.is_shared(),
                                         visit.touch.address(present.lane())),
                          kind == Clash::Volatile};
  if (kind == Clash::Scope)
    return checks_.has(Check::Fence) ? report_narrow_scope(conflict) : void();
  const std::vector<Handover> path = trail_.find_path(earlier, present);
  const bool may_lack_fence = !path.empty() || trail_.may_have_lost(earlier);
  if (may_lack_fence && checks_.has(Check::Fence))
    report_missing_fence(conflict, path);
  else if (path.empty() && checks_.has(Check::Race))
    report_race(conflict);
  else
    times = before + 1;
}

} // namespace gridtest::simulator::race
