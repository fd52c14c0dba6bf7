// --check race, fence and volatile: two threads access the same bytes, one of them writes, and the
// memory model does not order them.
//
// This file takes each word of each access to the judge, and then into the word's history.
#include "simulator/checkers/checkers.h"
#include "simulator/checkers/race/judge.h"
#include "simulator/checkers/race/reads.h"
#include "simulator/core/driver_support.h"

#include <llvm/ADT/Twine.h>

namespace gridtest::simulator {
namespace race {
namespace {

constexpr Time k_last_time = UINT32_MAX - (1U << 20);
constexpr uint64_t k_shadow_bytes_reused = uint64_t{16} << 20;

class RaceChecker final : public Observer {
public:
  explicit RaceChecker(Checks checks) : checks_(checks) {}

  bool allows_helpers() const override { return false; }

  void launch_started(const Launch &launch) override {
    if (depth_++ == 0 && (order_.now() > k_last_time / 2 ||
                          reads_.bytes() + writes_.bytes() > k_shadow_bytes_reused)) {
      reads_.clear();
      writes_.clear();
      order_ = {};
    }
    launch_resumed(launch);
  }

  /// The host stands between two launches, so all that came before counts as ordered.
  void launch_resumed(const Launch &launch) override {
    launch_ = &launch;
    is_on_ = launch.threads.count() > 1 || launch.blocks.count() > 1;
    order_.begin(launch);
    history_.clear();
    trail_.clear(launch.lockstep);
    flags_.clear();
    on_host_ = {};
    sites_.clear();
    judge_.begin_launch();
    executions_ = {};
    if (launch.blocks.count() > k_most_blocks)
      stop_watching("it has over " + std::to_string(k_most_blocks) + " blocks");
  }

  void launch_ended() override { --depth_; }

  void block_started(const Block &block) override {
    BlockState &state = block.state<BlockState>();
    order_.start(state.order, block.number());
    state.flags.clear();
    state.backlog.clear();
    state.shared.resize(block.launch().shared_bytes / 4 + 1);
  }

  void block_ended(const Block &block) override {
    if (!is_on_)
      return;
    BlockState &state = block.state<BlockState>();
    order_.end(state.order);
    for (Record *slot : state.crowds)
      history_.settle(*slot, block.number());
    state.crowds.clear();
  }

  void arrived(const Warp &warp, LaneMask lanes, const Arrival &arrival) override {
    if (is_on_ && arrival.threads != 0)
      order_.arrive(order_of(warp.block()), warp, lanes, arrival.barrier);
  }

  void barrier_opens(const Block &block, unsigned barrier, bool whole_block) override {
    if (!goes_on())
      return;
    trail_.add({Event::Kind::Barrier, by(block.warp(0), 1)});
    if (!whole_block)
      return order_.leave(order_of(block), block, barrier);
    block.state<BlockState>().backlog.clear();
    order_.pass_barrier(order_of(block));
  }

  void lanes_synchronized(const Warp &warp, LaneMask lanes) override {
    if (!goes_on())
      return;
    trail_.add({Event::Kind::WarpBarrier, by(warp, lanes)});
    order_.synchronize(order_of(warp.block()), warp, lanes);
  }

  void fenced(const Warp &warp, LaneMask lanes, Ordering fence) override {
    if (!goes_on())
      return;
    trail_.add({Event::Kind::Fence, by(warp, lanes), fence});
    order_.fence(order_of(warp.block()), warp, lanes, fence);
  }

  void allocated(const Warp &, unsigned, uint64_t address, uint64_t size) override {
    reads_.forget(address / 4, (size + 3) / 4);
    writes_.visit_existing(address / 4, (size + 3) / 4,
                           [&](uint64_t, Record &slot) { history_.forget(slot, 0xf); });
  }

  void accessed(const Touch &touch) override {
    if (!is_on_ || touch.is_constant())
      return;
    if (is_runtimes(touch))
      return environment().is_host_program && touch.access.ordered ? synchronize(touch) : void();
    if (executions_.begins(touch) && !begin_execution(touch))
      return;
    BlockState &block = touch.warp.block().state<BlockState>();
    const bool is_plain_read = record_.is_plain && !touch.access.writes();
    if (!is_plain_read || !touch.is_shared() || !block.backlog.put_off(touch, record_))
      judge_now(touch, block, is_plain_read);
  }

private:
  static BlockOrder &order_of(const Block &block) { return block.state<BlockState>().order; }

  [[gnu::noinline]] void judge_now(const Touch &touch, BlockState &block, bool is_plain_read) {
    if (!has_room())
      return;
    if (touch.is_shared() && (!touch.access.writes() || block.backlog.note_write(touch)))
      catch_up(block);
    Visit visit{touch, block, touch.is_shared() ? block.flags : flags_,
                std::max(order_.beginning(), touch.is_shared() ? block.order.barrier : 0), record_};
    if (is_plain_read)
      return touch.is_shared() ? read_plainly<true>(visit, touch.lanes)
                               : read_plainly<false>(visit, read_strips(visit));
    const bool is_plain_write = record_.is_plain && touch.access.stage == CopyStage::None;
    const LaneMask left = !is_plain_write     ? touch.lanes
                          : touch.is_shared() ? write_words<true>(visit)
                                              : write_words<false>(visit);
    for (const unsigned lane : each_lane(left)) {
      visit.record.set_lanes(lane_bit(lane));
      each_word(visit, lane, [&](uint64_t index) {
        Record *first = !is_plain_write     ? nullptr
                        : touch.is_shared() ? untouched<true>(visit, index)
                                            : untouched<false>(visit, index);
        if (first != nullptr)
          *first = visit.record;
        else
          access_word(visit, index);
      });
      judge_.end_lane(touch, lane);
    }
  }

  /// Nothing has written what these reads have read, so they only have to be remembered. They came
  /// before whatever the block has learned since its barrier.
  void catch_up(BlockState &block) {
    unlearned_.number = block.order.number;
    unlearned_.barrier = block.order.barrier;
    const Time floor = std::max(order_.beginning(), block.order.barrier);
    for (const Backlog::Read &read : block.backlog.take())
      for (const unsigned lane : each_lane(read.record.time >= floor ? read.lanes : 0)) {
        Record record = read.record;
        record.set_lanes(lane_bit(lane));
        const uint64_t begin = block.backlog.address(read, lane), end = begin + read.size;
        for (uint64_t index = begin / 4; index * 4 < end; ++index) {
          record.bytes = bytes_of(index, begin, end);
          history_.add(block.shared[index].reads, record, unlearned_, floor);
        }
      }
  }

  /// Those of a word that lie in a range.
  static unsigned bytes_of(uint64_t index, uint64_t begin, uint64_t end) {
    return (begin | end) % 4 == 0 ? 0xf
                                  : lowest_lanes(end - index * 4) &
                                        ~lowest_lanes(begin - std::min(begin, index * 4)) & 0xf;
  }

  /// What a loader or a runtime shares with the device is not the program's.
  static bool is_runtimes(const Touch &touch) {
    return !touch.is_shared() && touch.allocation->request().placement == Placement::Host &&
           !touch.allocation->request().origin && !touch.allocation->request().is_managed;
  }

  /// HIP keeps a grid's barrier there. Whatever its instructions say, it is taken to be right.
  [[gnu::noinline]] void synchronize(const Touch &touch) {
    BlockOrder &block = order_of(touch.warp.block());
    const Record record = by(touch.warp, touch.lanes);
    constexpr Ordering k_strongest{Strength::Atomic, Scope::Device, Scope::Device, Scope::Device};
    Flag &flag = flags_[touch.place(record.lane())];
    order_.read(block, record, k_strongest, flag);
    if (touch.access.writes() && goes_on()) {
      order_.write(block, record, k_strongest, flag);
      order_.tick();
    }
  }

  Record by(const Warp &warp, LaneMask lanes) const {
    Record record{.time = order_.now(), .warp = number_of(warp)};
    record.set_lanes(lanes);
    return record;
  }

  [[gnu::cold]] void stop_watching(const llvm::Twine &reason) {
    is_on_ = false;
    machine().findings.add_grouped(
        "limit",
        {protocol::FindingKind::Checker, "", 0,
         "The checks for races cannot follow this launch to its end, because " + reason.str() +
             ". Make it smaller, or run it without them."},
        {});
  }

  bool goes_on() {
    if (is_on_ && order_.now() > k_last_time)
      stop_watching("it synchronises over 2^31 times");
    return is_on_;
  }

  bool begin_execution(const Touch &touch) {
    // So that an atomic write is earlier than any read that observes it.
    if (std::exchange(has_written_flag_, false))
      order_.tick();
    judge_.begin_execution();
    Record record = sites_.blank_record(touch);
    record.time = order_.now();
    record.warp = number_of(touch.warp);
    record.set_lanes(touch.lanes);
    record_ = record;
    if (sites_.is_full()) [[unlikely]]
      stop_watching("its accesses have over 2^24 different call stacks");
    return goes_on();
  }

  bool has_room() {
    if (reads_.bytes() + writes_.bytes() + history_.bytes() > environment().checker_bytes)
      stop_watching("they would need over " + std::to_string(environment().checker_bytes >> 20) +
                    " MiB of the host's memory (GRIDTEST_SIM_CHECK_MEMORY)");
    return is_on_;
  }

  template <typename Body>
  [[gnu::always_inline]] static void each_word(Visit &visit, unsigned lane, Body body) {
    const uint64_t begin = visit.touch.address(lane), end = begin + visit.touch.access.size;
    for (uint64_t index = begin / 4; index * 4 < end; ++index) {
      visit.word = visit.touch.place(lane) + (index * 4 - begin);
      visit.record.bytes = bytes_of(index, begin, end);
      body(index);
    }
  }

  static bool is_in_a_row(const Touch &touch, LaneMask lanes) {
    uint64_t next = touch.address(first_lane(lanes));
    for (const unsigned lane : each_lane(lanes))
      if (touch.address(lane) != std::exchange(next, next + touch.access.size))
        return false;
    return true;
  }

  /// Returns the lanes that it has left for `read_plainly`.
  LaneMask read_strips(const Visit &visit) {
    constexpr unsigned k_bytes = 4 * GlobalReads::k_strip_words;
    const Touch &touch = visit.touch;
    const unsigned size = touch.access.size;
    if (size < 4 || k_bytes % size != 0 ||
        (!launch_->lockstep && !visit.block.order.agents.empty()))
      return touch.lanes;
    const unsigned together = k_bytes / size;
    LaneMask left = 0;
    for (LaneMask lanes = lowest_lanes(together); lanes != 0 && (lanes & -lanes) <= touch.lanes;
         lanes <<= together) {
      if ((lanes & ~touch.lanes) != 0 || (touch.stride != size && !is_in_a_row(touch, lanes))) {
        left |= lanes & touch.lanes;
        continue;
      }
      const uint64_t address = touch.address(first_lane(lanes));
      bool is_written = false;
      writes_.visit_existing(address / 4, k_bytes / 4, [&](uint64_t, const Record &slot) {
        is_written |= slot.time >= visit.floor;
      });
      if (address % 4 != 0 || is_written) {
        left |= lanes;
        continue;
      }
      Record record = record_;
      record.bytes = 0xf;
      record.set_lanes(lanes);
      Record &slot = reads_.strip(address / 4, together);
      if (history_.add(slot, record, visit.block.order, visit.floor))
        visit.block.crowds.push_back(&slot);
    }
    return left;
  }

  /// Neighbouring lanes that read the same go together.
  template <bool k_is_shared> void read_plainly(Visit visit, LaneMask rest) {
    while (rest != 0) {
      const unsigned lane = first_lane(rest);
      const LaneMask before = rest;
      do
        rest &= rest - 1;
      while (rest != 0 && visit.touch.address(first_lane(rest)) == visit.touch.address(lane));
      Record record = record_;
      record.set_lanes(before & ~rest);
      const uint64_t begin = visit.touch.address(lane), end = begin + visit.touch.access.size;
      for (uint64_t index = begin / 4; index * 4 < end; ++index) {
        record.bytes = bytes_of(index, begin, end);
        Record &reads = k_is_shared ? visit.block.shared[index].reads : reads_.at(index);
        const Record *writes =
            k_is_shared ? &visit.block.shared[index].writes : writes_.find(index);
        if (writes != nullptr && writes->time >= visit.floor) {
          visit.record = record;
          visit.word = visit.touch.place(lane) + (index * 4 - begin);
          judge_.compare(visit, *writes, &reads);
        }
        if (history_.add(reads, record, visit.block.order, visit.floor) && !k_is_shared)
          visit.block.crowds.push_back(&reads);
      }
    }
  }

  /// The slot for a word's writes, if nothing has touched the word since the floor.
  template <bool k_is_shared>
  [[gnu::always_inline]] Record *untouched(const Visit &visit, uint64_t index) {
    Record &writes = k_is_shared ? visit.block.shared[index].writes : writes_.at(index);
    const Record *reads = k_is_shared ? &visit.block.shared[index].reads : reads_.find(index);
    const bool is_touched = writes.time >= visit.floor ||
                            (reads != nullptr && reads->time >= visit.floor) ||
                            (!writes.is_plain && writes.time >= order_.beginning());
    return is_touched ? nullptr : &writes;
  }

  /// The commonest plain write: each lane's is of one word, and the first to that. Returns the
  /// lanes from the first one for which that is not so.
  template <bool k_is_shared> LaneMask write_words(const Visit visit) {
    const Touch touch = visit.touch;
    Record record = record_;
    record.bytes = 0xf;
    LaneMask left = touch.lanes;
    for (; left != 0 && touch.access.size == 4; left &= left - 1) {
      const uint64_t address = touch.address(first_lane(left));
      Record *slot = address % 4 == 0 ? untouched<k_is_shared>(visit, address / 4) : nullptr;
      if (slot == nullptr)
        break;
      record.set_lanes(left & -left);
      *slot = record;
    }
    // Only a lane that is left, or is in a later touch, can ask about these.
    if (left != 0 || !touch.is_by_runs())
      for (const unsigned lane : each_lane(touch.lanes & ~left))
        judge_.end_lane(touch, lane);
    return left;
  }

  [[gnu::noinline]] void access_word(const Visit &visit, uint64_t index) {
    const Access &access = sites_.access_of(visit.record);
    const bool is_shared = visit.touch.is_shared();
    Word *shared = is_shared ? &visit.block.shared[index] : nullptr;
    Record &own = is_shared         ? (access.writes() ? shared->writes : shared->reads)
                  : access.writes() ? writes_.at(index)
                                    : reads_.at(index);
    Record *reads = !access.writes() ? &own : is_shared ? &shared->reads : reads_.find(index);
    Record *writes = access.writes() ? &own : is_shared ? &shared->writes : writes_.find(index);
    // Whoever reads this without waiting for its barrier is found by the checker of copies.
    if (access.stage == CopyStage::Announced)
      return history_.forget(own, visit.record.bytes);

    if (!visit.record.is_plain && access.kind != AccessKind::Store && !access.ordering.is_blind)
      read_flag(visit, access.ordering);
    if (access.kind == AccessKind::Store && launch_->lockstep && !visit.record.is_inert)
      judge_.compare_lanes(visit, own, reads);
    if (writes != nullptr && writes->time >= visit.floor)
      judge_.compare(visit, *writes, reads);
    if (access.writes() && reads != nullptr && reads->time >= visit.floor)
      judge_.compare(visit, *reads, nullptr);
    if (access.writes())
      overwrite(visit, own, reads);
    if (!visit.record.is_plain)
      leave_trace(visit, access);
    if (history_.add(own, visit.record, visit.block.order, visit.floor) && !is_shared)
      visit.block.crowds.push_back(&own);
  }

  /// Forgets what a write makes irrelevant.
  void overwrite(const Visit &visit, Record &writes, Record *reads) {
    const Access &access = sites_.access_of(visit.record);
    const unsigned bytes = visit.record.bytes;
    if (access.kind == AccessKind::Store && bytes == 0xf && writes.time >= order_.beginning() &&
        !writes.is_plain)
      if (const auto found = visit.flags.find(visit.word); found != visit.flags.end())
        found->second = {.is_polled = found->second.is_polled};
    // An update whose result is used has observed the atomic writes before it.
    if (access.kind == AccessKind::Update && !access.ordering.is_blind && visit.record.is_inert)
      history_.forget(writes, bytes, [](const Record &earlier) { return earlier.is_inert; });
    if (!visit.record.is_plain)
      return;
    if (reads != nullptr && reads->is_crowd && reads->time >= visit.floor)
      history_.forget(*reads, bytes);
    // Stores of one value do not conflict, but a later access must still follow them all.
    if (writes.time >= visit.floor &&
        (writes.is_crowd || !order_.plainly_precedes(writes, visit.record, visit.block.order)) &&
        !judge_.keeps_value(visit, history_.members(writes).back()))
      history_.forget(writes, bytes);
  }

  /// The host may pass a message on from any word of its memory to any other.
  static bool is_on_host(const Visit &visit) {
    return !visit.touch.is_shared() &&
           visit.touch.allocation->request().placement == Placement::Host &&
           !visit.touch.allocation->request().is_managed;
  }

  void read_flag(const Visit &visit, Ordering ordering) {
    Flags &flags = visit.flags;
    if (visit.touch.access.ordering.strength == Strength::Polling)
      flags[visit.word].is_polled = true;
    if (is_on_host(visit))
      order_.read(visit.block.order, visit.record, ordering, on_host_);
    else if (const auto found = flags.find(visit.word); found != flags.end())
      order_.read(visit.block.order, visit.record, ordering, found->second);
  }

  void leave_trace(const Visit &visit, const Access &access) {
    const Ordering ordering = access.ordering;
    const bool reads = access.kind != AccessKind::Store && !ordering.is_blind &&
                       ordering.strength != Strength::Volatile;
    if (reads || access.writes())
      trail_.add({Event::Kind::Atomic, visit.record, ordering, visit.word, reads, access.writes()});
    has_written_flag_ |= access.writes();
    if (access.writes() && order_.publishes(visit.block.order, visit.record, ordering))
      order_.write(visit.block.order, visit.record, ordering,
                   is_on_host(visit) ? on_host_ : visit.flags[visit.word]);
  }

  const Checks checks_;
  const Launch *launch_ = nullptr;
  unsigned depth_ = 0; ///< 2 while a guest runs.
  bool is_on_ = false;
  Order order_;
  History history_{order_};
  BlockOrder unlearned_;
  Trail trail_;
  Flags flags_;
  Flag on_host_;
  Sites sites_{checks_.has(Check::Volatile)};
  GlobalReads reads_{order_, history_};
  Shadow<Record> writes_;
  Judge judge_{checks_, order_, history_, sites_, trail_};

  // The present execution of an instruction.
  Executions executions_;
  Record record_;
  bool has_written_flag_ = false;
};

} // namespace
} // namespace race

std::shared_ptr<Observer> make_race_checker(Checks checks) {
  return std::make_shared<race::RaceChecker>(checks);
}

} // namespace gridtest::simulator
