// Runs the warps of a block in turn, opens its barriers, and notices when none can go on.
#include "simulator/core/block.h"

#include "simulator/core/driver_support.h"
#include <algorithm>
#include <chrono>
#include <sys/prctl.h>
#include <thread>

namespace gridtest::simulator {
namespace {

constexpr uint32_t k_slice = 4096;
constexpr unsigned k_slices_after_overflow = 2048;
constexpr unsigned k_replies_in_a_slice = 64;
constexpr uint64_t k_replies_in_a_launch = 4096;
constexpr uint64_t k_ticks_per_sleep = 1000;
constexpr auto k_reply_spin = std::chrono::microseconds(5);
constexpr auto k_reply_wait = std::chrono::milliseconds(2);

uint32_t extent(uint32_t whole, uint32_t last, uint32_t position, uint32_t blocks) {
  return last != 0 && position == blocks - 1 ? last : whole;
}

} // namespace

// Yielding instead would, on a busy host, give a whole time slice away at every step of a host
// call.
void doze() {
  thread_local const int k_slack_set = prctl(PR_SET_TIMERSLACK, 1000);
  std::ignore = k_slack_set;
  std::this_thread::sleep_for(std::chrono::microseconds(15));
}

unsigned Grid::choose(unsigned count) {
  // SplitMix64.
  uint64_t bits = random_state += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return (bits ^ bits >> 31) % count;
}

Block::Block(Grid &grid) : grid_(grid), shared_(grid.shared_ends.size() * 16) {
  for (const auto &observer : grid.observers)
    if (observer->watches_accesses(grid.launch))
      watchers_.push_back(observer.get());
}

size_t Block::next_state_index() {
  static size_t count = 0;
  return count++;
}

void Block::keep_state(size_t index, std::shared_ptr<void> (*make)()) const {
  states_.resize(std::max(states_.size(), index + 1));
  states_[index] = make();
}

void Block::start(uint64_t number) {
  const Launch &launch = grid_.launch;
  number_ = number;
  position_ = launch.blocks.position_of(number);
  threads_ = {extent(launch.threads.x, launch.last_block_threads.x, position_.x, launch.blocks.x),
              extent(launch.threads.y, launch.last_block_threads.y, position_.y, launch.blocks.y),
              extent(launch.threads.z, launch.last_block_threads.z, position_.z, launch.blocks.z)};
  live_threads_ = threads();
  warp_count_ = (live_threads_ + launch.lanes - 1) / launch.lanes;
  has_turn_ = wants_turn_ = was_idle_ = false;
  poison(shared_.data(), 0, shared_.size());
  std::ranges::fill(barriers_, Barrier{});
  for (const auto &observer : grid_.observers)
    observer->block_started(*this);
  for (unsigned index = 0; index < warp_count_; ++index)
    start_warp(index);
}

void Block::start_warp(unsigned index) {
  const Launch &launch = grid_.launch;
  if (index == warps_.size()) {
    Warp &made = *warps_.emplace_back(launch.kernel->make_warp());
    made.launch_ = &launch;
    made.block_ = this;
    made.windows_ = &windows_;
    made.shared_ = {shared_.data(), launch.shared_bytes, grid_.shared_ends.data()};
    made.index_ = index;
    made.lanes_ = launch.lanes;
    made.seeded_ = grid_.is_seeded;
    made.is_checked_ = !grid_.observers.empty();
    made.observed_ = made.seeded_ || made.is_checked_;
    made.tracks_undefined_ = std::ranges::any_of(grid_.observers, &Observer::tracks_undefined);
  }
  Warp &warp = *warps_[index];
  warp.present_ = warp.live_ =
      lowest_lanes(std::min(launch.lanes, threads() - index * launch.lanes));
  warp.waiting_ = 0;
  std::ranges::fill(warp.arrived_at_, 0);
  warp.private_reserved_ = 0;
  warp.has_posted_ = false;
  warp.runnable_ = true;
  if (warp.tracks_undefined_) {
    warp.moved_ = {};
    warp.undefined_stack_.clear();
  }
  warp.start();
}

void Block::run_round() {
  was_idle_ = true;
  for (unsigned index = 0; index < warp_count_ && !failure_; ++index)
    if (warps_[index]->runnable_)
      run_warp(*warps_[index], k_slice);
  end_round();
}

void Block::run_random_slice() {
  was_idle_ = true;
  const unsigned first = grid_.choose(warp_count_);
  for (unsigned step = 0; step < warp_count_ && !failure_; ++step) {
    Warp &warp = *warps_[(first + step) % warp_count_];
    if (warp.runnable_) {
      run_warp(warp, 1 + grid_.choose(4U << grid_.choose(10)));
      break;
    }
  }
  end_round();
}

void Block::run_warp(Warp &warp, uint32_t budget) {
  Stop stop = Stop::Preempted;
  unsigned replies = 0;
  do {
    windows_.refresh();
    warp.polls_.count = 0;
    stop = warp.run(budget);
    if (!widened_.empty() && !failure_ && !warp.settle_widened())
      return;
  } while (stop == Stop::Sleeping && ++replies < k_replies_in_a_slice && await_host(warp));

  if (overflow_)
    finish_overflow(warp, stop);
  if (stop == Stop::Sleeping)
    machine().totals.idle_ticks += k_ticks_per_sleep;
  was_idle_ &= stop == Stop::Sleeping || (stop == Stop::Preempted && warp.has_polled_host());
  wants_turn_ |= stop == Stop::Deferred;
  if (stop == Stop::Blocked)
    warp.runnable_ = false;
}

/// A warp that has asked the host something keeps its slice until the answer comes, so that the
/// host's timing seldom changes the order of warps. Past many answers it is more important that the
/// two work at once, unless a seed or a checker is to give the same run again.
bool Block::await_host(Warp &warp) {
  if (!warp.has_polled_host() || !std::exchange(warp.has_posted_, false))
    return false;
  if (++grid_.replies_awaited > k_replies_in_a_launch && !warp.observed_)
    return false;
  const auto start = std::chrono::steady_clock::now();
  while (!warp.polls_.has_changed()) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > k_reply_wait || (!grid_.is_guest && machine().turns.is_wanted()))
      return false;
    if (waited > k_reply_spin)
      doze();
  }
  return true;
}

void Block::finish_overflow(Warp &warp, Stop stop) {
  for (unsigned slice = 0; stop == Stop::Preempted && slice < k_slices_after_overflow; ++slice)
    stop = warp.run(k_slice);

  const Launch &launch = grid_.launch;
  const uint64_t had = launch.private_bytes - launch.fixed_private_bytes;
  const uint64_t needed = overflow_->bytes - launch.fixed_private_bytes;
  std::string text = "Stack overflow: the stack has " + count_of(had, "byte") + ", and ";
  const std::string setting = !environment().is_host_program ? "--stack-size"
                              : launch.lockstep              ? "hipLimitStackSize"
                                                             : "cudaLimitStackSize";
  if (overflow_->bytes > launch.private_bytes + k_overflow_allowance)
    text += "the thread needs more than " + std::to_string(had + k_overflow_allowance) +
            ". Look for endless recursion or a huge local array before raising " + setting + ".";
  else
    text += "the thread needs at least " + std::to_string(needed) + ". Try " + setting + " " +
            std::to_string(std::bit_ceil(needed)) + ".";
  failure_ = {{Termination::StackOverflow},
              finding_at(protocol::FindingKind::Fault, overflow_->site, text)};
  overflow_.reset();
}

void Block::end_round() {
  uint64_t counts[4] = {};
  bool can_go_on = false;
  for (unsigned index = 0; index < warp_count_; ++index) {
    Warp &warp = *warps_[index];
    counts[0] += std::exchange(warp.warp_instructions_, 0);
    counts[1] += std::exchange(warp.thread_instructions_, 0);
    counts[2] += std::exchange(warp.bytes_moved_[0], 0);
    counts[3] += std::exchange(warp.bytes_moved_[1], 0);
    can_go_on |= warp.runnable_;
  }
  instructions_run_ += counts[0];
  machine().totals.all.add(counts);
  if (grid_.is_guest)
    machine().totals.guests.add(counts);
  if (live_threads_ == 0)
    for (const auto &observer : grid_.observers)
      observer->block_ended(*this);
  if (can_go_on || live_threads_ == 0 || failure_)
    return;

  Positions positions;
  add_positions(positions);
  const SourceFrame blamed = positions.odd_one_out();
  Finding finding{protocol::FindingKind::Fault, blamed.file, blamed.line,
                  "Deadlock: every thread of the block waits at a barrier or a lane operation "
                  "that the others cannot reach."};
  for (const Finding &group : positions.findings())
    finding.text += "\n" + group.text;
  failure_ = {{Termination::Deadlock}, std::move(finding)};
}

void Block::add_positions(Positions &positions) const {
  for (unsigned index = 0; index < warp_count_; ++index)
    positions.add(*warps_[index]);
}

void Block::open_if_complete(unsigned id) {
  const Barrier barrier = barriers_[id];
  if (barrier.arrived == 0 || (barrier.expected == 0 && barrier.arrived < live_threads_))
    return;
  // A barrier with a thread count counts whole warps, however few of their lanes are live.
  const auto has_arrived = [&](const Warp &warp) {
    return warp.arrived_at_[id] != 0 && (warp.live_ & ~warp.arrived_at_[id]) == 0;
  };
  if (barrier.expected != 0) {
    unsigned counted = 0;
    for (unsigned index = 0; index < warp_count_; ++index)
      counted += has_arrived(*warps_[index]) ? grid_.launch.lanes : 0;
    if (counted < barrier.expected)
      return;
  }

  for (const auto &observer : grid_.observers)
    observer->barrier_opens(*this, id, barrier.expected == 0);
  barriers_[id] = {barrier.expected};
  for (unsigned index = 0; index < warp_count_; ++index) {
    Warp &warp = *warps_[index];
    if (!has_arrived(warp)) {
      barriers_[id].arrived += std::popcount(warp.arrived_at_[id]);
      continue;
    }
    warp.arrived_at_[id] = 0;
    const LaneMask held = std::exchange(warp.held_by_[id], 0);
    if (held == 0)
      continue;
    warp.waiting_ &= ~held;
    warp.runnable_ = true;
    warp.released(held, {barrier.arrived, barrier.votes});
  }
}

void Warp::arrive(LaneMask lanes, const Arrival &arrival) {
  for (const auto &observer : block_->grid_.observers)
    observer->arrived(*this, lanes, arrival);
  Block::Barrier &barrier = block_->barriers_[arrival.barrier];
  barrier.expected = arrival.threads;
  barrier.arrived += std::popcount(lanes & ~arrived_at_[arrival.barrier]);
  barrier.votes += std::popcount(arrival.votes);
  arrived_at_[arrival.barrier] |= lanes;
  if (arrival.waits) {
    held_by_[arrival.barrier] |= lanes;
    waiting_ |= lanes;
  }
  block_->open_if_complete(arrival.barrier);
}

void Warp::retire(LaneMask lanes) {
  block_->live_threads_ -= std::popcount(lanes & live_);
  live_ &= ~lanes;
  for (unsigned barrier = 0; barrier < k_barriers; ++barrier)
    if (block_->barriers_[barrier].arrived != 0)
      block_->open_if_complete(barrier);
}

} // namespace gridtest::simulator
