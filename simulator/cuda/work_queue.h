// The launches and copies that the driver has accepted but not finished. They run one at a time.
//
// Work runs on the queue's own thread, or on a thread that waits for it if that comes first.
#pragma once

#include "gridtest/protocol/cuda.h"

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

namespace gridtest::simulator::cuda {

using protocol::cuda::Result;
using Lock = std::unique_lock<std::mutex>;
using Work = std::function<Result()>;

/// Every method needs the driver's lock. Work runs without it.
class WorkQueue {
public:
  explicit WorkQueue(std::mutex &mutex) : mutex_(mutex) {}

  /// Returns a ticket. Nothing starts until `start` or `wait`.
  uint64_t add(Work work);
  void start();
  void wait(Lock &lock, uint64_t ticket);
  void wait_for_all(Lock &lock) { wait(lock, added_); }
  bool is_done(uint64_t ticket) const { return done_ >= ticket; }

  /// The first failure. It lasts as long as the process, and no work runs after it.
  Result error() const { return error_; }

private:
  void run_next(Lock &lock);

  std::mutex &mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_finished_;
  std::deque<Work> waiting_;
  uint64_t added_ = 0;
  uint64_t started_ = 0; ///< The last ticket that the queue's own thread may run.
  uint64_t done_ = 0;
  bool is_busy_ = false;
  bool has_thread_ = false;
  Result error_ = Result::Success;
};

} // namespace gridtest::simulator::cuda
