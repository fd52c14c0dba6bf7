// Runs each lane's work in order.
#include "simulator/cuda/work_queue.h"

#include <thread>
#include <utility>

namespace gridtest::simulator::cuda {

size_t WorkQueue::add_lane() {
  lanes_.emplace_back();
  return lanes_.size() - 1;
}

Ticket WorkQueue::add(size_t lane, Work work) {
  lanes_[lane].waiting.push_back(std::move(work));
  return {lane, ++lanes_[lane].added};
}

void WorkQueue::start(size_t index) {
  Lane &lane = lanes_[index];
  lane.started = lane.added;
  lane.has_work.notify_one();
  if (std::exchange(lane.has_thread, true))
    return;
  // It is never joined: nothing can stop a kernel, and the process may exit while one runs.
  std::thread([this, &lane] {
    Lock lock(mutex_);
    for (;;) {
      lane.has_work.wait(lock, [&] { return !lane.is_busy && lane.done < lane.started; });
      run_next(lock, lane);
    }
  }).detach();
}

void WorkQueue::wait(Lock &lock, Ticket ticket) {
  Lane &lane = lanes_[ticket.lane];
  while (!is_done(ticket))
    if (lane.is_busy)
      has_finished_.wait(lock);
    else
      run_next(lock, lane);
  if (lane.done < lane.started)
    lane.has_work.notify_one();
}

void WorkQueue::wait_for_all(Lock &lock) {
  // Another thread may add a lane meanwhile.
  for (size_t lane = 0, count = lanes_.size(); lane < count; ++lane)
    wait(lock, last_of(lane));
}

void WorkQueue::run_next(Lock &lock, Lane &lane) {
  const Work work = std::move(lane.waiting.front());
  lane.waiting.pop_front();
  if (error_ == Result::Success) {
    lane.is_busy = true;
    lock.unlock();
    const Result result = work();
    lock.lock();
    lane.is_busy = false;
    if (error_ == Result::Success)
      error_ = result;
    has_failed_ = error_ != Result::Success;
  }
  ++lane.done;
  has_finished_.notify_all();
}

} // namespace gridtest::simulator::cuda
