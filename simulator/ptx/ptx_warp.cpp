// Chooses which group of a warp's lanes runs, and keeps their frames.
//
// The order of ranks alone would let lanes that spin starve the lane that they wait for. So reading
// atomic or volatile memory while others wait wears down the warp's patience, and when that is gone
// the spinning group yields. Patience starts high, because a yield costs convergence.
#include "simulator/ptx/ptx_warp.h"

#include "simulator/ptx/program.h"

#include <algorithm>
#include <utility>

namespace gridtest::simulator::ptx {
namespace {

constexpr uint32_t k_first_patience = 1 << 16;
constexpr uint32_t k_later_patience = 1 << 9;
constexpr uint32_t k_wear_of_poll = 128;
constexpr uint32_t k_wear_of_slice = 16;

/// The host answers in its own time, which should not decide whether lanes stay together.
constexpr uint32_t k_wear_of_host_poll = 1;

/// The most local memory that a thread can have.
constexpr uint64_t k_max_stack_bytes = uint64_t{512} << 10;

/// Past the stack's end, a warp runs on only while its registers take less host memory than this.
constexpr uint64_t k_max_row_bytes_in_overflow = uint64_t{64} << 20;

uint64_t pc_of(const Instruction *ip) { return reinterpret_cast<uintptr_t>(ip->statement); }

} // namespace

void PtxWarp::start() {
  mode_ = mode_for(launch().threads.count(), is_checked());
  order_ = choose(k_orders);
  patience_ = k_first_patience;
  starvation_ = 0;
  groups_.clear();
  copies_.lanes.clear();
  copies_.tracked = 0;
  spare_frames_.clear();
  for (const auto &frame : frames_)
    spare_frames_.push_back(frame.get());
  frame_ = nullptr;
  current_ = call_.program->routine(*call_.kernel, mode_).code.data();
}

Stop PtxWarp::run(uint32_t budget) {
  if (frame_ == nullptr && groups_.empty() && live() != 0) {
    if (!push_frame(call_.program->routine(*call_.kernel, mode_), nullptr, live()))
      return interruption();
    groups_.push_back({frame_, current_, static_cast<Mask>(live()), 0, Group::State::Ready});
  }
  budget_ = budget;
  stop_.reset();
  while (!stop_) {
    if (budget_ <= 0) {
      starvation_ += groups_.size() > 1 ? k_wear_of_slice : 0;
      stop_ = Stop::Preempted;
    } else if (pick()) {
      current_->run(*this, current_, frame_->rows, running_);
    } else {
      stop_ = Stop::Blocked;
    }
  }
  running_ = 0;
  count(budget - budget_, std::exchange(thread_instructions_, 0));
  if (warmth_.is_reached_by(budget - budget_))
    call_.program->fuse();
  return *stop_;
}

bool PtxWarp::pick() {
  const auto best_in = [&](Group::State state) {
    const Group *best = nullptr;
    for (const Group &group : groups_)
      if (group.state == state &&
          (best == nullptr || group.frame->depth > best->frame->depth ||
           (group.frame->depth == best->frame->depth && group.rank < best->rank)))
        best = &group;
    return best;
  };
  const Group *best = best_in(Group::State::Ready);
  if (best == nullptr) {
    // The one that has waited longest goes next, so that every spinning group has its turns.
    const auto oldest = std::ranges::find(groups_, Group::State::Yielded, &Group::state);
    if (oldest == groups_.end())
      return false;
    best = &*oldest;
  }

  frame_ = best->frame;
  current_ = best->ip;
  running_ = 0;
  rank_limit_ = ~uint32_t{0};
  std::erase_if(groups_, [&](const Group &group) {
    if (group.frame != frame_ || group.state > Group::State::Yielded)
      return false;
    if (group.ip == current_)
      running_ |= group.mask;
    else if (group.state == Group::State::Ready)
      rank_limit_ = std::min(rank_limit_, group.rank);
    return group.ip == current_;
  });
  if (groups_.empty())
    starvation_ = 0;
  if (must_yield())
    rank_limit_ = 0;
  return true;
}

void PtxWarp::queue(Frame *frame, const Edge &edge, Mask mask) {
  Group::State state = Group::State::Ready;
  // Only lanes that go round a loop can be spinning.
  if (must_yield() && edge.is_backward) {
    state = Group::State::Yielded;
    starvation_ = 0;
    patience_ = k_later_patience;
  }
  groups_.push_back({frame, edge.target, mask, edge.rank[order_], state});
}

void PtxWarp::wait(const Instruction *ip, Mask mask, Group::State state) {
  groups_.push_back({frame_, ip, mask, 0, state});
}

void PtxWarp::wake(Group &group) const {
  const Edge &edge = group.ip->edges[0];
  group = {group.frame, edge.target, group.mask, edge.rank[order_], Group::State::Ready};
}

void PtxWarp::pause(const Instruction *resume_at, Mask mask, Stop stop) {
  groups_.push_back({frame_, resume_at, mask, 0, Group::State::Ready});
  stop_ = stop;
}

void PtxWarp::fault(const Instruction *ip, Mask mask, Termination ending, std::string what) {
  at(ip);
  stop_ = fail(ending, first_lane(mask), std::move(what));
}

void PtxWarp::note_poll() {
  if (groups_.empty())
    return;
  starvation_ += has_polled_host() ? k_wear_of_host_poll : k_wear_of_poll;
  if (must_yield())
    rank_limit_ = 0;
}

void PtxWarp::released(LaneMask lanes, BarrierResult result) {
  for (Group &group : groups_)
    if (group.state == Group::State::AtBarrier && (group.mask & lanes) != 0) {
      finish_barrier(group, result);
      wake(group);
    }
}

/// The driver sizes the stack by itself for any chain of calls without recursion or `alloca`.
bool PtxWarp::reserve_frame(const Routine &routine, unsigned lane, uint64_t end) {
  if (end <= launch().private_bytes) [[likely]]
    return reserve_private(lane, end);
  std::vector<const Routine *> chain = {&routine};
  for (const Frame *frame = frame_; frame != nullptr; frame = frame->parent) {
    if (frame->routine->has_alloca || std::ranges::count(chain, frame->routine) != 0) {
      const bool is_too_deep =
          uint64_t{routine.row_bytes} * frame_->depth > k_max_row_bytes_in_overflow;
      return reserve_private(lane, is_too_deep ? UINT32_MAX : end);
    }
    chain.push_back(frame->routine);
  }
  return reserve_private(lane, end, end <= k_max_stack_bytes);
}

bool PtxWarp::push_frame(const Routine &routine, const Instruction *call, Mask mask) {
  const uint64_t base = align_up(frame_ != nullptr ? frame_->end : 0, routine.frame_alignment);
  if (!reserve_frame(routine, first_lane(mask), base + routine.frame_bytes))
    return false;
  if (spare_frames_.empty())
    spare_frames_.push_back(frames_.emplace_back(std::make_unique<Frame>()).get());
  Frame &frame = *spare_frames_.back();
  spare_frames_.pop_back();
  if (frame.capacity < routine.row_bytes) {
    frame.storage = Pages(routine.row_bytes);
    frame.capacity = routine.row_bytes;
    frame.rows = frame.storage.data() + frame.capacity;
    poison(frame.storage.data(), 0, frame.capacity);
  }
  frame.routine = &routine;
  frame.parent = frame_;
  frame.call = call;
  frame.lanes = mask;
  frame.depth = frame_ != nullptr ? frame_->depth + 1 : 0;
  frame.calls = call != nullptr ? Position{pc_of(call), frame_->calls}.digest() : 0;
  frame.base = base;
  frame.addressable_from = base + routine.addressable_from;
  frame.end = base + routine.frame_bytes;
  if (routine.has_alloca)
    std::ranges::fill(frame.tops, frame.end);
  if (tracks_undefined()) {
    frame.undefined.clear();
    undefined_stack().fill(mask, base, base + routine.locals_from, true);
    undefined_stack().fill(mask, base + routine.locals_from, frame.end, false);
  }
  frame_ = &frame;
  return true;
}

void PtxWarp::pop_frame(Mask mask) {
  frame_->lanes &= ~mask;
  if (frame_->lanes == 0)
    spare_frames_.push_back(frame_);
  frame_ = frame_->parent;
}

const Group *PtxWarp::group_of(unsigned lane) const {
  for (const Group &group : groups_)
    if (has_lane(group.mask, lane))
      return &group;
  return nullptr;
}

uint64_t PtxWarp::pc(unsigned lane) const {
  const Group *group = group_of(lane);
  return pc_of(group != nullptr ? group->ip : current_);
}

Position PtxWarp::position(unsigned lane) const {
  const Group *group = group_of(lane);
  return group != nullptr ? Position{pc_of(group->ip), group->frame->calls}
                          : Position{pc_of(current_), frame_->calls};
}

void PtxWarp::callers(unsigned lane, std::vector<uint64_t> &pcs) const {
  const Group *group = group_of(lane);
  for (const Frame *frame = group != nullptr ? group->frame : frame_;
       frame != nullptr && frame->call != nullptr; frame = frame->parent)
    pcs.push_back(pc_of(frame->call));
}

} // namespace gridtest::simulator::ptx
