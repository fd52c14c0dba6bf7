// Runs each lane's work in order.
#include "simulator/cuda/work_queue.h"

#include <algorithm>
#include <csignal>
#include <thread>
#include <utility>

namespace gridtest::simulator::cuda {
namespace {

constexpr std::chrono::microseconds k_doze(500);

/// It is never joined: nothing can stop a kernel, and the process may exit while one runs. It
/// leaves the program's signals to the program's threads.
void start_thread(std::function<void()> body) {
  sigset_t all, before;
  sigfillset(&all);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL})
    sigdelset(&all, fault);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  std::thread(std::move(body)).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

} // namespace

size_t WorkQueue::add_lane() {
  const auto spare =
      std::ranges::find_if(retired_, [&](size_t lane) { return is_done(last_of(lane)); });
  if (spare == retired_.end()) {
    lanes_.emplace_back();
    return lanes_.size() - 1;
  }
  const size_t lane = *spare;
  retired_.erase(spare);
  return lane;
}

Ticket WorkQueue::add(size_t lane, Work work, std::vector<Ticket> after, bool runs_anyway) {
  lanes_[lane].waiting.push_back({std::move(work), std::move(after), runs_anyway});
  lanes_[lane].last_added_at = ++changes_;
  return {lane, ++lanes_[lane].added};
}

void WorkQueue::start(size_t index) {
  Lane &lane = lanes_[index];
  lane.started = lane.added;
  if (!lane.is_dozing)
    lane.has_work.notify_one();
  if (lane.done == lane.started || std::exchange(lane.has_thread, true))
    return;
  start_thread([this, &lane] { attend(lane); });
}

/// Work that is waited for at once runs on the thread that waits, and to wake this one for nothing
/// would cost more than a small kernel does. So while work keeps coming it wakes by itself.
void WorkQueue::attend(Lane &lane) {
  Lock lock(mutex_);
  for (uint64_t seen = 0;;) {
    if (!lane.is_busy && lane.done < lane.started) {
      run_next(lock, lane);
      seen = lane.started;
      continue;
    }
    lane.is_dozing = std::exchange(seen, lane.started) != lane.started;
    if (lane.is_dozing)
      lane.has_work.wait_for(lock, k_doze);
    else
      lane.has_work.wait(lock);
  }
}

void WorkQueue::start_when_left_alone() {
  if (std::exchange(has_timer_, true))
    return;
  start_thread([this] {
    for (uint64_t seen = 0;; std::this_thread::sleep_for(std::chrono::seconds(1))) {
      const Lock lock(mutex_);
      if (std::exchange(seen, changes_) == changes_)
        for (size_t lane = 0; lane < lanes_.size(); ++lane)
          start(lane);
    }
  });
}

void WorkQueue::wait(Lock &lock, Ticket ticket) {
  Lane &lane = lanes_[ticket.lane];
  while (!is_done(ticket))
    if (lane.is_busy)
      has_finished_.wait(lock);
    else
      run_next(lock, lane);
  if (lane.done < lane.started && !lane.is_dozing)
    lane.has_work.notify_one();
}

void WorkQueue::wait_for_all(Lock &lock) {
  std::vector<Ticket> tickets;
  for (size_t lane = 0; lane < lanes_.size(); ++lane)
    if (!is_done(last_of(lane)))
      tickets.push_back(last_of(lane));
  std::ranges::sort(tickets, std::greater(),
                    [&](Ticket ticket) { return lanes_[ticket.lane].last_added_at; });
  for (const Ticket ticket : tickets)
    wait(lock, ticket);
}

void WorkQueue::run_next(Lock &lock, Lane &lane) {
  Item item = std::move(lane.waiting.front());
  lane.waiting.pop_front();
  lane.is_busy = true;
  for (const Ticket ticket : item.after)
    wait(lock, ticket);
  const bool runs = item.work && (error_ == Result::Success || item.runs_anyway);
  lock.unlock();
  const Result result = runs ? item.work() : Result::Success;
  item = {};
  lock.lock();
  lane.is_busy = false;
  if (error_ == Result::Success)
    error_ = result;
  has_failed_ = error_ != Result::Success;
  ++lane.done;
  ++changes_;
  has_finished_.notify_all();
}

} // namespace gridtest::simulator::cuda
