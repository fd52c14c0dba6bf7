#include "simulator/checkers/race/order.h"

#include <llvm/ADT/STLExtras.h>

namespace gridtest::simulator::race {
namespace {

// What is known under a key is that all its threads' accesses before some time have happened.
// A group is a power of two of a warp's lanes, aligned to its size.
constexpr uint64_t group_key(uint32_t warp, unsigned first, unsigned size) {
  return uint64_t{warp} << 6 | (32 + first) / size;
}
constexpr uint64_t thread_key(uint32_t warp, unsigned lane) { return group_key(warp, lane, 1); }
constexpr uint64_t warp_key(uint32_t warp) { return group_key(warp, 0, 32); }
constexpr uint64_t block_key(uint32_t block) { return warp_key(block * k_warps_per_block) - 1; }

constexpr LaneMask k_whole_warp = lowest_lanes(32);

/// How many of an agent's two levels a scope reaches.
constexpr unsigned levels(Scope scope) {
  return scope == Scope::Device ? 2 : scope == Scope::Block ? 1 : 0;
}

uint32_t unknown_lanes(const Knowledge &knowledge, const Record &record, uint32_t lanes,
                       bool lockstep) {
  if (lanes == 0 || knowledge.empty())
    return lanes;
  if (knowledge.at(block_key(record.block())) > record.time)
    return 0;
  if (lockstep)
    return knowledge.at(warp_key(record.warp)) > record.time ? 0 : lanes;
  for (const unsigned size : {32, 1, 16, 8, 4, 2})
    for (uint32_t rest = lanes; rest != 0;) {
      const unsigned first = first_lane(rest) & -size;
      rest &= ~(lowest_lanes(size) << first);
      if (knowledge.at(group_key(record.warp, first, size)) > record.time)
        lanes &= ~(lowest_lanes(size) << first);
    }
  return lanes;
}

uint32_t unknown_lanes(const Agent &agent, const Record &record, uint32_t lanes, bool counts_seen,
                       bool lockstep) {
  lanes = unknown_lanes(agent.known, record, lanes, lockstep);
  for (unsigned level = 0; level < 2 && counts_seen; ++level)
    lanes = unknown_lanes(agent.seen[level], record, lanes, lockstep);
  return lanes;
}

void note_release(BlockOrder &block, Scope scope, Time time) {
  if (scope == Scope::Device && std::exchange(block.last_release, time) == 0)
    block.quiet_until = block.barrier;
}

} // namespace

void Order::begin(const Launch &launch) {
  beginning_ = tick();
  lockstep_ = launch.lockstep;
  warps_ = (launch.threads.count() + launch.lanes - 1) / launch.lanes;
  fates_.clear();
}

void Order::start(BlockOrder &block, uint32_t number) {
  block = {};
  block.number = number;
  block.barrier = tick();
}

void Order::end(BlockOrder &block) {
  if (fates_.size() <= block.number)
    fates_.resize(block.number + 1);
  fates_[block.number] = {block.quiet_until, block.last_release};
}

Agent &Order::agent(BlockOrder &block, uint32_t warp, unsigned lane) const {
  block.agents.resize(lockstep_ ? warps_ : warps_ * 32);
  return block.agents[agent_number(warp, lane)];
}

Knowledge Order::itself(uint32_t warp, unsigned lane, Time time) const {
  return {lockstep_ ? warp_key(warp) : thread_key(warp, lane), time};
}

/// What every lane of a warp knows.
Knowledge Order::from_barriers(const BlockOrder &block, uint32_t warp) const {
  if (block.from_barrier.empty()) {
    block.from_barrier = {block_key(block.number), block.barrier};
    block.from_barrier.add(block.common.known);
  }
  Knowledge known = block.from_barrier;
  if (const Time time = block.synchronized[warp % k_warps_per_block]; time > block.barrier)
    known.add({warp_key(warp), time});
  return known;
}

void Order::gather(BlockOrder &block, uint32_t warp, LaneMask lanes, Agent &joint) const {
  for (unsigned level = 0; level < 2; ++level) {
    const Time first = agent(block, warp, first_lane(agents_of(lanes))).released[level].own;
    bool is_uniform = lanes == k_whole_warp;
    for (const unsigned lane : each_lane(agents_of(lanes)))
      is_uniform &= agent(block, warp, lane).released[level].own == first;
    Knowledge &released = joint.released[level].others;
    released.add({warp_key(warp), is_uniform ? first : 0});
    const Agent *before = nullptr;
    for (const unsigned lane : each_lane(agents_of(lanes))) {
      const Agent &each = agent(block, warp, lane);
      released.add(itself(warp, lane, is_uniform ? 0 : each.released[level].own));
      if (before != nullptr && each == *before)
        continue;
      before = &each;
      joint.known.add(each.known);
      joint.seen[level].add(each.seen[level]);
      released.add(each.released[level].others);
    }
  }
}

/// `gather`, with the lanes' own accesses so far.
void Order::bring(BlockOrder &block, const Warp &warp, LaneMask lanes, Agent &joint) {
  const uint32_t number = number_of(warp);
  gather(block, number, lanes, joint);
  const Time time = tick();
  const bool is_all = lockstep_ || lanes == warp.live();
  joint.known.add({warp_key(number), is_all ? time : block.synchronized[warp.index()]});
  for (LaneMask rest = is_all ? 0 : lanes; rest != 0;) {
    const unsigned first = first_lane(rest);
    const unsigned size = std::min(std::bit_floor<unsigned>(std::countr_one(rest >> first)),
                                   1U << std::countr_zero(first | 32));
    joint.known.add({group_key(number, first, size), time});
    rest &= ~(lowest_lanes(size) << first);
  }
}

/// `joint` has all that these agents had.
void Order::share(BlockOrder &block, uint32_t warp, LaneMask lanes, const Agent &joint) const {
  for (const unsigned lane : each_lane(lanes != 0 ? agents_of(lanes) : 0))
    agent(block, warp, lane) = joint;
}

void Order::pass_barrier(BlockOrder &block) {
  block.barrier = tick();
  block.from_barrier = {};
  for (unsigned warp = 0; warp < warps_ && !block.agents.empty(); ++warp)
    gather(block, block.number * k_warps_per_block + warp, k_whole_warp, block.common);
  block.agents.clear();
}

void Order::arrive(BlockOrder &block, const Warp &warp, LaneMask lanes, unsigned barrier) {
  bring(block, warp, lanes, block.meetings[barrier]);
}

void Order::leave(BlockOrder &block, const Block &waiting, unsigned barrier) {
  bool is_left_by_all = true;
  for (unsigned index = 0; index < waiting.warp_count(); ++index) {
    const Warp &warp = waiting.warp(index);
    const LaneMask arrived = waiting.arrivals(index, barrier);
    if ((warp.live() & ~arrived) == 0)
      share(block, number_of(warp), waiting.held(index, barrier), block.meetings[barrier]);
    else
      is_left_by_all &= arrived == 0;
  }
  if (is_left_by_all)
    block.meetings[barrier] = {};
}

void Order::synchronize(BlockOrder &block, const Warp &warp, LaneMask lanes) {
  Agent joint;
  if (lanes != warp.live()) {
    bring(block, warp, lanes, joint);
  } else {
    block.synchronized[warp.index()] = tick();
    if (block.agents.empty())
      return;
    gather(block, number_of(warp), lanes, joint);
  }
  share(block, number_of(warp), lanes, joint);
}

void Order::fence(BlockOrder &block, const Warp &warp, LaneMask lanes, Ordering fence) {
  const uint32_t number = number_of(warp);
  const Time time = tick();
  note_release(block, fence.releases, time);
  Knowledge of_all = from_barriers(block, number);
  for (unsigned level = 0; level < levels(fence.acquires); ++level)
    of_all.add(block.common.seen[level]);
  Agent before;
  const Agent *after = nullptr; // Most lanes are alike, and then stay so.
  for (const unsigned lane : each_lane(agents_of(lanes))) {
    Agent &each = agent(block, number, lane);
    if (after != nullptr && each == before) {
      each = *after;
      continue;
    }
    before = each;
    after = &each;
    for (unsigned level = 0; level < levels(fence.acquires); ++level)
      each.known.add(each.seen[level]);
    each.known.add(of_all);
    for (unsigned level = 0; level < levels(fence.releases); ++level) {
      each.released[level].others.add(each.known);
      each.released[level].own = time;
    }
  }
}

void Order::read(BlockOrder &block, const Record &access, Ordering ordering,
                 const Flag &flag) const {
  const auto own = llvm::find_if(flag.for_blocks,
                                 [&](const auto &entry) { return entry.first == block.number; });
  const Knowledge *left[2] = {own != flag.for_blocks.end() ? &own->second : nullptr,
                              &flag.for_device};
  for (unsigned level = 0; level < levels(ordering.scope); ++level)
    if (left[level] != nullptr && !left[level]->empty()) {
      Agent &reader = agent(block, access.warp, access.lane());
      (level < levels(ordering.acquires) ? reader.known : reader.seen[level]).add(*left[level]);
    }
}

bool Order::publishes(const BlockOrder &block, const Record &access, Ordering ordering) const {
  if (ordering.releases >= Scope::Block || !block.common.released[0].others.empty())
    return true;
  return !block.agents.empty() &&
         !block.agents[agent_number(access.warp, access.lane())].released[0].others.empty();
}

void Order::write(BlockOrder &block, const Record &access, Ordering ordering, Flag &flag) const {
  const Agent &writer = agent(block, access.warp, access.lane());
  Knowledge snapshot;
  if (ordering.releases >= Scope::Block) {
    snapshot = from_barriers(block, access.warp);
    snapshot.add(itself(access.warp, access.lane(), now_ + 1));
    snapshot.add(writer.known);
    note_release(block, ordering.releases, now_ + 1);
  }
  llvm::erase_if(flag.for_blocks, [&](const auto &entry) {
    return entry.first < fates_.size() && fates_[entry.first].last_release != UINT32_MAX;
  });
  auto own = llvm::find_if(flag.for_blocks,
                           [&](const auto &entry) { return entry.first == block.number; });
  if (own == flag.for_blocks.end())
    own = &flag.for_blocks.emplace_back(block.number, Knowledge());
  for (unsigned level = 0; level < levels(ordering.scope); ++level) {
    Knowledge &left = level == 0 ? own->second : flag.for_device;
    Knowledge published = itself(access.warp, access.lane(), writer.released[level].own);
    published.add(writer.released[level].others);
    published.add(block.common.released[level].others);
    if (level < levels(ordering.releases))
      published.add(snapshot);
    published.add(left);
    left = std::move(published);
  }
}

uint32_t Order::unordered(const Record &earlier, const Record &present, const BlockOrder &block,
                          bool counts_seen) const {
  Record first = present;
  first.lanes &= -present.lanes;
  if (plainly_precedes(earlier, first, block))
    return 0;
  uint32_t lanes = earlier.warp == present.warp ? earlier.lanes & ~first.lanes : earlier.lanes;
  lanes = unknown_lanes(block.common, earlier, lanes, counts_seen, lockstep_);
  return block.agents.empty()
             ? lanes
             : unknown_lanes(block.agents[agent_number(present.warp, present.lane())], earlier,
                             lanes, counts_seen, lockstep_);
}

} // namespace gridtest::simulator::race
