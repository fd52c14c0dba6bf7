// The launches and copies that the driver has accepted but not finished.
//
// Work lies in *lanes*, each of which runs in order: one for the null stream and all that wait for
// it, and one for each stream that does not. It runs on the lane's own thread, or on a thread that
// waits for it if that comes first.
#pragma once

#include "gridtest/protocol/cuda.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

namespace gridtest::simulator::cuda {

using protocol::cuda::Result;
using Lock = std::unique_lock<std::mutex>;
using Work = std::function<Result()>;

struct Ticket {
  size_t lane = 0;
  uint64_t number = 0;
};

/// Every method needs the driver's lock. Work runs without it.
class WorkQueue {
public:
  static constexpr size_t k_null_lane = 0;

  explicit WorkQueue(std::mutex &mutex) : mutex_(mutex), lanes_(1) {}

  size_t add_lane();
  /// Nothing starts until `start` or `wait`.
  Ticket add(size_t lane, Work work);
  void start(size_t lane);
  void wait(Lock &lock, Ticket ticket);
  void wait_for_all(Lock &lock);
  Ticket last_of(size_t lane) const { return {lane, lanes_[lane].added}; }
  bool is_done(Ticket ticket) const { return lanes_[ticket.lane].done >= ticket.number; }

  /// The first failure. It lasts as long as the process, and no work runs after it.
  Result error() const { return error_; }
  const std::atomic<bool> &has_failed() const { return has_failed_; }

private:
  struct Lane {
    std::deque<Work> waiting;
    std::condition_variable has_work;
    uint64_t added = 0;
    uint64_t started = 0; ///< The last number that the lane's own thread may run.
    uint64_t done = 0;
    bool is_busy = false;
    bool has_thread = false;
  };

  void run_next(Lock &lock, Lane &lane);

  std::mutex &mutex_;
  std::condition_variable has_finished_;
  std::deque<Lane> lanes_;
  Result error_ = Result::Success;
  std::atomic<bool> has_failed_ = false;
};

} // namespace gridtest::simulator::cuda
