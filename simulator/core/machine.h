// All that outlives a launch. A driver library has one machine, behind all its devices.
#pragma once

#include "simulator/core/findings.h"
#include "simulator/core/heap.h"
#include "simulator/core/observer.h"

#include <atomic>
#include <condition_variable>
#include <optional>

namespace gridtest::simulator {

using Observers = std::vector<std::shared_ptr<Observer>>;

struct Settings {
  std::string processor;
  std::optional<uint64_t> schedule_seed;
  std::string counts_prefix; ///< See `LineCounts`.
  Observers checkers;
  std::shared_ptr<Observer> traffic; ///< Null while it is not counted.

  Observers all_observers() const {
    Observers all = checkers;
    if (traffic)
      all.push_back(traffic);
    return all;
  }
};

struct Counts {
  std::atomic<uint64_t> warp_instructions = 0;
  std::atomic<uint64_t> thread_instructions = 0;
  std::atomic<uint64_t> bytes_loaded = 0;
  std::atomic<uint64_t> bytes_stored = 0;
  std::atomic<uint64_t> shared_requests = 0;
  std::atomic<uint64_t> bank_conflicts = 0;
  std::atomic<uint64_t> global_requests = 0;
  std::atomic<uint64_t> global_sectors = 0;

  /// The first four, in that order.
  void add(const uint64_t (&counts)[4]) {
    warp_instructions += counts[0];
    thread_instructions += counts[1];
    bytes_loaded += counts[2];
    bytes_stored += counts[3];
  }
};

struct Totals {
  Counts all;
  Counts guests;
  std::atomic<uint64_t> idle_ticks = 0; ///< What sleeping and reading the clock have added to it.
};

/// Lets another thread ask where a running launch's threads are.
struct Sampling {
  std::atomic<uint64_t> request = 0; ///< Each host thread of the launch answers a new number once.
  std::mutex mutex;
  std::condition_variable changed;
  bool is_running = false;
  unsigned workers = 0;
  unsigned answers = 0;
  Positions positions;
};

/// One launch has the machine at a time. While it only waits, it may give way to a *guest*.
class Turns {
public:
  /// Returns whether the launch is a guest.
  bool take();
  void end();

  bool is_wanted() const { return waiting_.load(std::memory_order_relaxed) != 0; }
  /// If `is_wanted`: returns when a guest has run to its end.
  void give_way();

private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<unsigned> waiting_ = 0;
  bool is_taken_ = false;
  bool is_offered_ = false; ///< To a guest.
  bool has_guest_ = false;
};

struct Machine {
  Memory memory;
  Heap heap;
  FindingLog findings;
  Totals totals;
  Sampling sampling;
  Turns turns;
  std::mutex settings_mutex;
  Settings settings;

  Settings copy_settings() {
    const std::lock_guard lock(settings_mutex);
    return settings;
  }
};

/// Never destroyed, since a process may exit while a kernel runs.
Machine &machine();

} // namespace gridtest::simulator
