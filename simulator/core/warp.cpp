// The services of a warp that concern neither memory accesses nor barriers.
#include "simulator/core/warp.h"

#include "simulator/core/block.h"

namespace gridtest::simulator {

std::optional<Note> note_named(std::string_view symbol) {
  constexpr std::pair<std::string_view, Note> k_notes[] = {
      {protocol::k_note_heap, Note::Heap},
      {protocol::k_note_allocated, Note::Allocated},
      {protocol::k_note_freed, Note::Freed}};
  for (const auto &[name, note] : k_notes)
    if (symbol == name)
      return note;
  return std::nullopt;
}

Dim3 Warp::block_position() const { return block_->position_; }
Dim3 Warp::block_threads() const { return block_->threads_; }

bool Warp::take_turn() {
  // A warp that runs on after a stack overflow must not be seen by the host.
  interruption_ = block_->overflow_ ? Stop::Failed : Stop::Deferred;
  return block_->has_turn_ && !block_->overflow_;
}

void Warp::synchronized(LaneMask lanes) {
  for (const auto &observer : block_->grid_.observers)
    observer->lanes_synchronized(*this, lanes);
}

void Warp::fenced(LaneMask lanes, Ordering fence) {
  if ((lanes & live_) != 0)
    for (const auto &observer : block_->grid_.observers)
      observer->fenced(*this, lanes & live_, fence);
}

bool Warp::note(Note note, unsigned lane, uint64_t first, uint64_t second) {
  if (!take_turn())
    return false;
  const auto refuse_note = [&](const std::string &text, const std::string &details = {}) {
    fail(Termination::BadAddress, lane, text);
    block_->failure_->outcome.address = first;
    block_->failure_->finding.text += details;
    return false;
  };
  Heap &heap = machine().heap;
  switch (note) {
  case Note::Heap:
    if (!heap.adopt(first, second))
      return refuse_note("The heap at " + hexadecimal(first) + " is not within one allocation.");
    windows_->refresh();
    return true;
  case Note::Allocated:
    if (!heap.add_block(first, second, StackTrace::of(*this, lane)))
      return refuse_note("The heap is corrupt: it gave out a block at " + hexadecimal(first) + ".");
    for (const auto &observer : block_->grid_.observers)
      observer->allocated(*this, lane, first, second);
    return true;
  case Note::Freed: break;
  }
  if (first == 0 || heap.free_block(first, StackTrace::of(*this, lane)))
    return true;
  if (!heap.contains(first))
    return refuse_note("Invalid free: " + hexadecimal(first) + " is not in the heap.");
  const HeapPlace place = heap.describe(first);
  return refuse_note((place.is_start ? "Double free: " : "Invalid free: ") + place.where + ".",
                     place.history);
}

Stop Warp::fail(Termination ending, unsigned lane, std::string what) {
  using protocol::FindingKind;
  const FindingKind kind = ending == Termination::Unsupported ? FindingKind::Unsupported
                           : ending == Termination::Trap || ending == Termination::Assertion
                               ? FindingKind::Trap
                               : FindingKind::Fault;
  if (ending == Termination::Unsupported)
    what = "The simulator does not support " + what + ".";
  block_->failure_ = {{ending}, finding_at(kind, StackTrace::of(*this, lane), what)};
  return interruption_ = Stop::Failed;
}

uint64_t Warp::clock() {
  Totals &totals = machine().totals;
  return totals.all.warp_instructions + ++totals.idle_ticks;
}

unsigned Warp::choose(unsigned count) { return seeded_ ? block_->grid_.choose(count) : 0; }

void Warp::left_local(unsigned lane, int32_t offset, const protocol::Fact &fact) {
  for (const auto &observer : block_->grid_.observers)
    observer->left_local(*this, lane, offset, fact);
}

void Warp::used_undefined(const Undefined &value) {
  if ((value.lanes & live_) != 0)
    for (const auto &observer : block_->grid_.observers)
      observer->used_undefined(*this, value.only(live_));
}

void Warp::move_on_stack(const Access &access, LaneMask lanes, const uint64_t *offsets) {
  const auto move = [&](LaneMask alike) {
    const uint32_t offset = offsets[first_lane(alike)];
    if (access.writes())
      return undefined_stack_.store(alike, offset, access.size, moved_.stored);
    undefined_stack_.load(alike, offset, access.size, pc(first_lane(alike)), moved_.loaded);
    for (unsigned word = 0; word * 4 < access.size; ++word)
      moved_.has_loaded |= moved_.loaded[word].lanes != 0;
  };
  if (lanes == 0 || (access.is_guess && !access.writes()))
    return;
  LaneMask like_first = 0;
  for (const unsigned lane : each_lane(lanes))
    like_first |= LaneMask{offsets[lane] == offsets[first_lane(lanes)]} << lane;
  move(like_first);
  for (const unsigned lane : each_lane(lanes & ~like_first))
    move(lane_bit(lane));
}

} // namespace gridtest::simulator
