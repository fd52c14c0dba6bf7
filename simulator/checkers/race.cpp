// --check race: two threads access the same bytes, one of them writes, and nothing orders them.
//
// Each word remembers its last writes and two reads, stamped by a clock that ticks at every
// synchronisation. Instead of a vector clock per thread, an earlier access counts as ordered before
// the present one if, since it was made,
//   - their block has passed a barrier; or
//   - they are in one warp, which is in lockstep or in which both lanes have synchronised; or
//   - its block has written an atomic, and the present thread has read an atomic that was written
//     since then, or has synchronised with a thread that has.
// Each rule is weaker than the real one, so a race can be missed, but order is never overlooked.
#include "simulator/checkers/checkers.h"
#include "simulator/checkers/shadow.h"

namespace gridtest::simulator {
namespace {

using Time = uint32_t;
constexpr Time k_end_of_time = ~Time{0};

struct Record {
  Time time = 0; ///< 0 if there is no access.
  uint32_t block = 0;
  uint32_t stack = 0;
  uint16_t thread = 0;
  uint8_t bytes = 0; ///< Of the word, as a mask.
  bool is_ordered = false;
};

struct Cell {
  Record write;             ///< The last plain one.
  Record atomic;            ///< The last atomic write, if it came after that.
  Record reads[2];          ///< The latest, and an earlier one by another thread.
  uint32_t value = 0;       ///< A digest of what was written.
  uint32_t instruction = 0; ///< Which execution of an instruction wrote it.
};

struct ThreadState {
  Time synchronized = 0; ///< With other lanes.
  Time learned = 0;      ///< The newest atomic write that it knows of.
};

struct BlockState {
  uint64_t shared_origin = 0; ///< Its shared memory's place in the shadow.
  Time barrier = 0;
  Time learned = 0; ///< By all its threads.
  Time learned_by_some = 0;
  std::vector<ThreadState> threads;
};

struct Stack {
  std::vector<uint64_t> pcs;
  Access access;
  bool is_marked; ///< As atomic or volatile, by the line table.
};

class RaceChecker final : public Observer {
public:
  void launch_started(const Launch &launch) override {
    launch_ = &launch;
    is_on_ = launch.threads.count() > 1 || launch.blocks.count() > 1;
    now_ = 1;
    shadow_.clear();
    blocks_.clear();
    released_.clear();
    reported_.clear();
    next_shared_origin_ = uint64_t{1} << 60;
    last_warp_ = nullptr;
    if (code_ != launch.code) {
      code_ = launch.code;
      stacks_.clear();
      stack_numbers_.clear();
      marked_.clear();
    }
  }

  /// The host stands between the two launches, so all that came before counts as ordered.
  void launch_resumed(const Launch &launch,
                      std::span<const std::unique_ptr<Block>> blocks) override {
    launch_started(launch);
    for (const auto &block : blocks)
      block_started(*block);
  }

  void block_started(const Block &block) override {
    BlockState &state = blocks_[block];
    if (state.shared_origin == 0)
      state.shared_origin = next_shared_origin_ += uint64_t{1} << 32;
    // What an earlier block did in this shared memory is then before a barrier.
    state.barrier = tick();
    state.learned = state.learned_by_some = 0;
    state.threads.assign(block.warp_count() * launch_->lanes, {});
  }

  void barrier_opens(const Block &block, unsigned /*barrier*/, bool /*whole_block*/) override {
    BlockState &state = blocks_[block];
    state.barrier = tick();
    state.learned = state.learned_by_some;
  }

  void lanes_synchronized(const Warp &warp, LaneMask lanes) override {
    ThreadState *threads = &blocks_[warp.block()].threads[warp.thread_number(0)];
    ThreadState joint{tick(), 0};
    for (const unsigned lane : each_lane(lanes))
      joint.learned = std::max(joint.learned, threads[lane].learned);
    for (const unsigned lane : each_lane(lanes))
      threads[lane] = joint;
  }

  void allocated(const Warp &, unsigned, uint64_t address, uint64_t size) override {
    shadow_.reset(address / 4, (size + 3) / 4);
  }

  void accessed(const Touch &touch) override {
    if (!is_on_ || touch.access.stage == CopyStage::Announced ||
        (!touch.is_shared() && is_constant(touch)))
      return;
    const Warp &warp = touch.warp;
    const Access &access = touch.access;
    note_instruction(touch);
    BlockState &block = blocks_[warp.block()];
    const bool is_ordered = access.ordered || stacks_[stack_].is_marked;
    const bool is_on_host =
        !touch.is_shared() && touch.allocation->request().placement == Placement::Host;
    if (is_ordered && access.writes())
      release(warp.block().number());
    // The host's own part in a conversation is out of sight.
    if (is_on_host && is_ordered && !touch.allocation->request().is_managed)
      learn(block, touch, now_);
    if (is_on_host && !touch.allocation->request().origin &&
        !touch.allocation->request().is_managed)
      return;

    Record record{now_,   static_cast<uint32_t>(warp.block().number()),
                  stack_, static_cast<uint16_t>(warp.thread_number(touch.lane)),
                  0,      is_ordered};
    const uint64_t begin = touch.address + (touch.is_shared() ? block.shared_origin : 0);
    for (uint64_t address = begin; address < begin + access.size; address = (address | 3) + 1) {
      const uint64_t count = std::min(begin + access.size, (address | 3) + 1) - address;
      record.bytes = lowest_lanes(count) << address % 4;
      if (Cell *cell = shadow_.at(address / 4))
        visit(*cell, record, block, touch);
    }
  }

private:
  static bool is_constant(const Touch &touch) {
    return touch.address - touch.allocation->base() < touch.allocation->request().read_only_bytes;
  }

  Time tick() {
    is_on_ &= now_ != k_end_of_time - 1;
    return is_on_ ? ++now_ : now_;
  }

  void release(uint64_t block) {
    if (released_.size() <= block)
      released_.resize(block + 1);
    released_[block] = tick();
  }

  /// The lanes of a warp in lockstep share the first one's state.
  ThreadState &knowledge(BlockState &block, unsigned thread) const {
    return block.threads[launch_->lockstep ? thread & ~(launch_->lanes - 1) : thread];
  }

  void learn(BlockState &block, const Touch &touch, Time time) const {
    Time &learned = knowledge(block, touch.warp.thread_number(touch.lane)).learned;
    learned = std::max(learned, time);
    block.learned_by_some = std::max(block.learned_by_some, time);
  }

  /// The lanes of one execution of an instruction come in rising order, and share its call stack.
  void note_instruction(const Touch &touch) {
    const uint64_t pc = touch.warp.pc(touch.lane);
    const bool is_same = &touch.warp == last_warp_ && pc == last_pc_ && touch.lane > last_lane_;
    last_warp_ = &touch.warp;
    last_pc_ = pc;
    last_lane_ = touch.lane;
    if (is_same)
      return;
    ++instruction_;
    pcs_.assign(1, pc);
    touch.warp.callers(touch.lane, pcs_);
    uint64_t digest = 0;
    for (const uint64_t each : pcs_)
      digest = (digest ^ digest >> 29 ^ each) * 0x9e3779b97f4a7c15;
    const auto [found, is_new] = stack_numbers_.try_emplace(digest, stacks_.size());
    if (is_new)
      stacks_.push_back({pcs_, touch.access, is_marked(pc)});
    stack_ = found->second;
  }

  bool is_marked(uint64_t pc) {
    const auto [found, is_new] = marked_.try_emplace(pc);
    if (is_new)
      found->second = code_->marks(pc).column == protocol::k_ordered_column;
    return found->second;
  }

  bool share_warp(const Record &a, const Record &b) const {
    return a.block == b.block && (a.thread ^ b.thread) < launch_->lanes;
  }

  bool is_before(const Record &earlier, const Record &present, BlockState &block,
                 bool is_shared) const {
    const Time time = earlier.time;
    if (earlier.block == present.block || is_shared) {
      if (block.barrier > time || earlier.thread == present.thread)
        return true;
      if (share_warp(earlier, present) &&
          (launch_->lockstep || (block.threads[earlier.thread].synchronized > time &&
                                 block.threads[present.thread].synchronized > time)))
        return true;
    }
    return earlier.block < released_.size() && released_[earlier.block] > time &&
           std::max(block.learned, knowledge(block, present.thread).learned) > time;
  }

  void visit(Cell &cell, const Record &record, BlockState &block, const Touch &touch) {
    const auto overlaps = [&](const Record &earlier) {
      return (earlier.bytes & record.bytes) != 0 && !(earlier.is_ordered && record.is_ordered);
    };
    const auto conflicts = [&](const Record &earlier) {
      return overlaps(earlier) && !is_before(earlier, record, block, touch.is_shared());
    };
    if (conflicts(cell.atomic))
      report(cell.atomic, touch);
    if ((record.is_ordered || !touch.access.writes()) && conflicts(cell.write))
      report(cell.write, touch);
    if (touch.access.writes())
      for (const Record &read : cell.reads)
        if (conflicts(read))
          report(read, touch);
    if (record.is_ordered && touch.access.kind != AccessKind::Store)
      learn(block, touch, cell.atomic.time);
    if (record.is_ordered && touch.access.writes()) {
      cell.atomic = record;
      return;
    }

    if (!touch.access.writes()) {
      const Record &latest = cell.reads[0];
      const bool is_own = latest.block == record.block && latest.thread == record.thread;
      if (!is_own && (!share_warp(latest, record) || cell.reads[1].time < latest.time))
        cell.reads[1] = latest;
      cell.reads[0] = record;
      return;
    }

    const uint64_t stored = touch.warp.stored_value(touch.lane);
    const auto value = static_cast<uint32_t>(
        (stored & lowest_lanes(8 * touch.access.size)) * 0x9e3779b97f4a7c15 >> 32);
    // Lockstep does not order the lanes of one instruction. Threads that store the same value
    // agree, unless they have just read the word, as in `count++`.
    const bool is_together =
        launch_->lockstep && cell.instruction == instruction_ && overlaps(cell.write);
    const bool is_update = share_warp(cell.reads[0], record) &&
                           cell.reads[0].time >= block.barrier && cell.reads[0].bytes != 0 &&
                           !cell.reads[0].is_ordered;
    if (is_together ? cell.value != value || is_update
                    : cell.value != value && conflicts(cell.write))
      report(cell.write, touch);
    cell.atomic = {};
    cell.write = record;
    cell.value = value;
    cell.instruction = instruction_;
  }

  void report(const Record &earlier, const Touch &touch) {
    if (!reported_.emplace(earlier.stack, stack_).second)
      return;
    const Stack &stack = stacks_[earlier.stack];
    const StackTrace other{code_, launch_->blocks.position_of(earlier.block),
                           launch_->threads.position_of(earlier.thread), stack.pcs};
    const StackTrace site = StackTrace::of(touch.warp, touch.lane);
    Finding finding =
        finding_at(protocol::FindingKind::Checker, site,
                   "Race: " + describe(touch.access) + " at " + describe_place(touch) + ".");
    finding.text +=
        "\nNothing orders it after the " + describe(stack.access) + " in " + other.describe();
    const std::string places[] = {site.place(), other.place()};
    machine().findings.add_grouped("race " + std::min(places[0], places[1]) + " " +
                                       std::max(places[0], places[1]),
                                   std::move(finding));
  }

  const Launch *launch_ = nullptr;
  bool is_on_ = false;
  Time now_ = 1;
  Shadow<Cell> shadow_;
  PerBlock<BlockState> blocks_;
  uint64_t next_shared_origin_ = 0;
  std::vector<Time> released_; ///< For each block, when it last wrote an atomic.
  std::set<std::pair<uint32_t, uint32_t>> reported_;

  std::shared_ptr<const Code> code_;
  std::vector<Stack> stacks_;
  std::unordered_map<uint64_t, uint32_t> stack_numbers_;
  std::unordered_map<uint64_t, bool> marked_;
  std::vector<uint64_t> pcs_;

  const Warp *last_warp_ = nullptr;
  uint64_t last_pc_ = 0;
  unsigned last_lane_ = 0;
  uint32_t instruction_ = 0;
  uint32_t stack_ = 0;
};

} // namespace

std::shared_ptr<Observer> make_race_checker() { return std::make_shared<RaceChecker>(); }

} // namespace gridtest::simulator
