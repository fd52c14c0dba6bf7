// The launches, copies and host functions that the driver has accepted but not finished.
//
// Work lies in *lanes*, one for each stream. A lane runs in order, and an item may also wait for
// items of other lanes. It runs on a thread that waits for it, or on the lane's own once that has
// been started. A wait runs nothing but what it needs, so work that nobody ordered stays undone.
#pragma once

#include "gridtest/protocol/cuda.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

namespace gridtest::simulator::cuda {

using protocol::cuda::Result;
using Lock = std::unique_lock<std::mutex>;
using Work = std::function<Result()>;

struct Ticket {
  size_t lane = 0;
  uint64_t number = 0; ///< 0 is done from the start.
};

/// Every method needs the driver's lock. Work runs without it.
class WorkQueue {
public:
  explicit WorkQueue(std::mutex &mutex) : mutex_(mutex), lanes_(1) {}

  size_t add_lane();
  /// Its work still runs. After that it may serve another stream.
  void retire_lane(size_t lane) { retired_.push_back(lane); }

  /// Nothing starts until `start` or `wait`. After a failure only work with `runs_anyway` is run.
  Ticket add(size_t lane, Work work, std::vector<Ticket> after = {}, bool runs_anyway = false);
  void start(size_t lane);
  /// From now on, starts all work once a second has passed in which none was added or finished.
  void start_when_left_alone();
  void wait(Lock &lock, Ticket ticket);
  /// The newest work goes first, which is the order that shows a missing dependency.
  void wait_for_all(Lock &lock);

  Ticket last_of(size_t lane) const { return {lane, lanes_[lane].added}; }
  bool is_done(Ticket ticket) const { return lanes_[ticket.lane].done >= ticket.number; }

  /// The first failure. It lasts as long as the process.
  Result error() const { return error_; }
  const std::atomic<bool> &has_failed() const { return has_failed_; }

private:
  struct Item {
    Work work;
    std::vector<Ticket> after;
    bool runs_anyway;
  };

  struct Lane {
    std::deque<Item> waiting;
    std::condition_variable has_work;
    uint64_t added = 0;
    uint64_t started = 0; ///< The last number that the lane's own thread may run.
    uint64_t done = 0;
    uint64_t last_added_at = 0; ///< A value of `changes_`.
    bool is_busy = false;
    bool has_thread = false;
    bool is_dozing = false; ///< Its thread will soon look for work, unasked.
  };

  [[noreturn]] void attend(Lane &lane);
  void run_next(Lock &lock, Lane &lane);

  std::mutex &mutex_;
  std::condition_variable has_finished_;
  std::deque<Lane> lanes_;
  std::vector<size_t> retired_;
  uint64_t changes_ = 0;
  bool has_timer_ = false;
  Result error_ = Result::Success;
  std::atomic<bool> has_failed_ = false;
};

} // namespace gridtest::simulator::cuda
