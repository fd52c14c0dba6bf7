// Decides which block runs when.
//
// Each block first runs alone, until it ends or reaches an atomic or volatile access to global
// memory. Up to there it cannot have synchronised with another block, so in a program without races
// this part gives the same result on any host thread, and a long launch spreads it over several.
// Blocks that stopped then become resident in the order of their numbers, and one host thread gives
// the few resident blocks rounds in turn. The schedule thus does not depend on the number of cores.
//
// With a seed, blocks are resident from their start, and the seed picks every slice.
#include "simulator/core/block.h"
#include "simulator/core/driver_support.h"
#include "simulator/core/facts.h"

#include <algorithm>
#include <thread>

namespace gridtest::simulator {
namespace {

constexpr size_t k_resident_blocks = 8;
constexpr size_t k_resident_blocks_when_seeded = 16;
constexpr uint64_t k_parked_threads = 16384;
constexpr size_t k_parked_blocks = 64;

/// Parked blocks push each other out of the host's caches. That is worth it only if helpers share
/// this much work for each.
constexpr uint64_t k_instructions_worth_parking = 10'000;
constexpr size_t k_few_parked_blocks = 2;

/// A block that has become resident gets these to itself, which is enough for most to finish.
constexpr unsigned k_rounds_on_admission = 8;

/// A block that may never end stops after these, if an earlier one waits for its turn.
constexpr unsigned k_rounds_before_giving_way = 2048;
constexpr uint64_t k_instructions_before_helpers = 100'000;
constexpr unsigned k_idle_rounds_before_sleep = 16;

std::vector<uint32_t> shared_ends(const Launch &launch) {
  std::vector<uint32_t> ends((launch.shared_bytes + 15) / 16,
                             launch.shared_objects.empty() ? launch.shared_bytes : 0);
  for (const Object &object : launch.shared_objects) {
    const uint64_t end = std::min<uint64_t>(object.offset + object.size, launch.shared_bytes);
    for (uint64_t piece = object.offset / 16; piece * 16 < end; ++piece)
      ends[piece] = end;
  }
  return ends;
}

void set_running(bool is_running) {
  Sampling &sampling = machine().sampling;
  const std::lock_guard lock(sampling.mutex);
  sampling.is_running = is_running;
  sampling.changed.notify_all();
}

class Scheduler {
public:
  Scheduler(const Launch &launch, const Settings &settings, bool is_guest)
      : grid_{launch,
              launch.is_checked ? settings.all_observers() : Observers(),
              shared_ends(launch),
              settings.schedule_seed.has_value(),
              settings.schedule_seed.value_or(0),
              is_guest},
        block_count_(launch.blocks.count()),
        max_resident_(launch.is_cooperative ? block_count_ + 1
                      : grid_.is_seeded     ? k_resident_blocks_when_seeded
                                            : k_resident_blocks),
        max_parked_(std::min<size_t>(k_parked_blocks, k_parked_threads / launch.threads.count())) {}

  Outcome run() {
    if (const FactTable *facts = grid_.observers.empty() ? nullptr : grid_.launch.code->facts();
        facts != nullptr && !facts->refusal().empty()) {
      report(protocol::FindingKind::Unsupported, facts->refusal());
      return {Termination::Unsupported};
    }
    for (const auto &observer : grid_.observers)
      observer->launch_started(grid_.launch);
    if (grid_.is_seeded)
      run_seeded();
    else
      run_in_order();
    for (const auto &observer : grid_.observers)
      observer->launch_ended();
    if (failure_)
      machine().findings.add(failure_->finding);
    if (!failure_ && grid_.late_failure) {
      grid_.late_failure->outcome.late_finding =
          std::make_shared<Finding>(grid_.late_failure->finding);
      return grid_.late_failure->outcome;
    }
    return failure_ ? failure_->outcome
                    : Outcome{is_cancelled() ? Termination::Cancelled : Termination::Completed};
  }

private:
  using BlockPointer = std::unique_ptr<Block>;

  bool is_cancelled() const { return grid_.launch.cancelled != nullptr && *grid_.launch.cancelled; }
  bool is_over() const { return failure_ || is_cancelled(); }

  BlockPointer spare_block() {
    const std::lock_guard lock(mutex_);
    if (spare_.empty())
      return std::make_unique<Block>(grid_);
    BlockPointer block = std::move(spare_.back());
    spare_.pop_back();
    return block;
  }

  void run_in_order() {
    while (next_ < block_count_ && !is_over()) {
      const uint64_t first = next_;
      instructions_alone_ = 0;
      run_alone(true);
      for (std::thread &helper : helpers_)
        helper.join();
      helpers_.clear();
      const bool is_worth_sharing =
          allows_helpers() && instructions_alone_ >= (next_ - first) * k_instructions_worth_parking;
      parking_limit_ = is_worth_sharing ? max_parked_ : std::min(max_parked_, k_few_parked_blocks);
      machine().findings.release_held();
      first_parked_ = k_none;
      for (auto &[number, block] : std::exchange(parked_, {}))
        if (!is_over())
          admit(std::move(block));
    }
    while (!resident_.empty() && !is_over())
      run_residents();
  }

  /// Takes blocks in order and runs each until it finishes, fails or wants its turn.
  void run_alone(bool is_main) {
    uint64_t helper_answered = first_request_;
    uint64_t &answered = is_main ? answered_ : helper_answered;
    uint64_t instructions = 0;
    count_worker(1);
    BlockPointer block;
    while (parked_count_ < parking_limit_ && first_failed_ == k_none && !is_cancelled()) {
      const uint64_t number = next_++;
      if (number >= block_count_)
        break;
      if (!block)
        block = spare_block();
      block->start(number);
      unsigned rounds = 0;
      do {
        block->run_round();
        instructions += block->take_instructions_run();
        if (is_main && instructions > k_instructions_before_helpers && helpers_.empty())
          start_helpers();
        answer_sampling(answered, block.get(), is_main);
      } while (
          !block->is_finished() && !block->wants_turn() && !block->failure() &&
          number < first_failed_ && !is_cancelled() &&
          (++rounds < k_rounds_before_giving_way || (resident_.empty() && number < first_parked_)));
      if (!block->is_finished())
        park(std::exchange(block, nullptr));
    }
    count_worker(-1);
    instructions_alone_ += instructions;
    const std::lock_guard lock(mutex_);
    if (block)
      spare_.push_back(std::move(block));
  }

  bool allows_helpers() const {
    return environment().cores > 1 &&
           std::ranges::all_of(grid_.observers, &Observer::allows_helpers);
  }

  void start_helpers() {
    const uint64_t left = block_count_ - std::min<uint64_t>(next_, block_count_);
    const uint64_t wanted = std::min<uint64_t>(environment().cores - 1, left);
    if (wanted == 0 || !allows_helpers())
      return;
    machine().findings.hold();
    while (helpers_.size() < wanted)
      helpers_.emplace_back([this] { run_alone(false); });
  }

  void park(BlockPointer block) {
    const std::lock_guard lock(mutex_);
    if (block->failure())
      first_failed_ = std::min<uint64_t>(first_failed_, block->number());
    first_parked_ = std::min<uint64_t>(first_parked_, block->number());
    ++parked_count_;
    const uint64_t number = block->number();
    parked_[number] = std::move(block);
  }

  void admit(BlockPointer block) {
    --parked_count_;
    block->give_turn();
    for (unsigned round = 0;
         round < k_rounds_on_admission && !block->is_finished() && !block->failure(); ++round)
      block->run_round();
    resident_.push_back(std::move(block));
    settle(resident_.size() - 1);
    while (resident_.size() >= max_resident_ && !is_over())
      run_residents();
  }

  void run_residents() {
    bool all_idle = true;
    for (size_t index = 0; index < resident_.size() && !failure_;) {
      resident_[index]->run_round();
      all_idle &= resident_[index]->was_idle();
      index += settle(index) ? 0 : 1;
    }
    pace(all_idle);
  }

  void run_seeded() {
    while (!is_over()) {
      while (resident_.size() < max_resident_ && next_ < block_count_) {
        Block &block = *resident_.emplace_back(spare_block());
        block.start(next_++);
        block.give_turn();
      }
      if (resident_.empty())
        break;
      const size_t index = grid_.choose(resident_.size());
      resident_[index]->run_random_slice();
      const bool was_idle = resident_[index]->was_idle();
      settle(index);
      pace(was_idle);
    }
  }

  /// Notes how a resident block's turn ended. True if it is no longer resident.
  bool settle(size_t index) {
    if (resident_[index]->failure())
      failure_ = resident_[index]->failure();
    if (!resident_[index]->is_finished())
      return false;
    spare_.push_back(std::move(resident_[index]));
    resident_.erase(resident_.begin() + index);
    return true;
  }

  /// Leaves the core to the host while the device only waits.
  void pace(bool idle) {
    answer_sampling(answered_, nullptr, true);
    if (idle && !grid_.is_guest && machine().turns.is_wanted() &&
        environment().launch_timing != LaunchTiming::Serial)
      return give_way();
    idle_rounds_ = idle ? idle_rounds_ + 1 : 0;
    if (idle_rounds_ > k_idle_rounds_before_sleep)
      doze();
  }

  void give_way() {
    machine().turns.give_way();
    set_running(true);
    idle_rounds_ = 0;
    for (const auto &observer : grid_.observers)
      observer->launch_resumed(grid_.launch);
  }

  static void count_worker(int change) {
    const std::lock_guard lock(machine().sampling.mutex);
    machine().sampling.workers += change;
  }

  void answer_sampling(uint64_t &answered, const Block *own, bool with_residents) {
    Sampling &sampling = machine().sampling;
    if (sampling.request.load(std::memory_order_relaxed) == answered)
      return;
    const std::lock_guard lock(sampling.mutex);
    answered = sampling.request;
    if (own != nullptr)
      own->add_positions(sampling.positions);
    if (with_residents)
      for (const BlockPointer &block : resident_)
        block->add_positions(sampling.positions);
    ++sampling.answers;
    sampling.changed.notify_all();
  }

  static constexpr uint64_t k_none = ~uint64_t{0};

  Grid grid_;
  const uint64_t block_count_;
  const size_t max_resident_;
  const size_t max_parked_;
  size_t parking_limit_ = max_parked_; ///< Until the parked blocks next become resident.
  const uint64_t first_request_ = machine().sampling.request;

  std::atomic<uint64_t> next_ = 0;
  std::atomic<uint64_t> instructions_alone_ = 0;
  std::atomic<uint64_t> first_failed_ = k_none;
  std::atomic<uint64_t> first_parked_ = k_none;
  std::atomic<size_t> parked_count_ = 0;
  std::mutex mutex_; ///< Guards these two while there are helpers.
  std::map<uint64_t, BlockPointer> parked_;
  std::vector<BlockPointer> spare_;

  std::vector<BlockPointer> resident_;
  std::vector<std::thread> helpers_;
  std::optional<Failure> failure_;
  uint64_t answered_ = first_request_;
  unsigned idle_rounds_ = 0;
};

} // namespace

Outcome run_grid(const Launch &launch) {
  const bool is_guest = machine().turns.take();
  Scheduler scheduler(launch, machine().copy_settings(), is_guest);
  set_running(true);
  const Outcome outcome = scheduler.run();
  set_running(false);
  machine().turns.end();
  return outcome;
}

} // namespace gridtest::simulator
