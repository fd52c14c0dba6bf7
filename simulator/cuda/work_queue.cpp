// Runs queued work in order.
#include "simulator/cuda/work_queue.h"

#include <thread>
#include <utility>

namespace gridtest::simulator::cuda {

uint64_t WorkQueue::add(Work work) {
  waiting_.push_back(std::move(work));
  return ++added_;
}

void WorkQueue::start() {
  started_ = added_;
  has_work_.notify_one();
  if (std::exchange(has_thread_, true))
    return;
  // It is never joined: nothing can stop a kernel, and the process may exit while one runs.
  std::thread([this] {
    Lock lock(mutex_);
    for (;;) {
      has_work_.wait(lock, [&] { return !is_busy_ && done_ < started_; });
      run_next(lock);
    }
  }).detach();
}

void WorkQueue::wait(Lock &lock, uint64_t ticket) {
  while (!is_done(ticket))
    if (is_busy_)
      has_finished_.wait(lock);
    else
      run_next(lock);
  if (done_ < started_)
    has_work_.notify_one();
}

void WorkQueue::run_next(Lock &lock) {
  const Work work = std::move(waiting_.front());
  waiting_.pop_front();
  if (error_ == Result::Success) {
    is_busy_ = true;
    lock.unlock();
    const Result result = work();
    lock.lock();
    is_busy_ = false;
    error_ = result;
  }
  ++done_;
  has_finished_.notify_all();
}

} // namespace gridtest::simulator::cuda
