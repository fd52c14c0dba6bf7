// A resident block: its warps, its shared memory and its barriers.
#pragma once

#include "simulator/core/findings.h"
#include "simulator/core/machine.h"
#include "simulator/core/warp.h"

#include <optional>
#include <utility>

namespace gridtest::simulator {

struct Failure {
  Outcome outcome;
  Finding finding;
};

/// What all blocks of a launch share.
struct Grid {
  const Launch &launch;
  Observers observers;
  std::vector<uint32_t> shared_ends; ///< See `SharedView::ends`.
  bool is_seeded = false;
  uint64_t random_state = 0;
  bool is_guest = false; ///< Another launch has given way to it.
  uint64_t replies_awaited = 0;
  std::mutex late_mutex = {};
  std::optional<Failure> late_failure = {}; ///< The first store that was dropped.

  /// From [0, count). A seeded launch runs on one host thread.
  unsigned choose(unsigned count);
};

class Block {
public:
  explicit Block(Grid &grid);

  /// Becomes the block with this number. Until `give_turn`, it stops short of anything by which it
  /// could synchronise with another block or the host.
  void start(uint64_t number);
  void give_turn() { has_turn_ = true; }

  /// Gives each warp that can run one slice.
  void run_round();

  /// Gives one warp, chosen by the seed, a slice of random length.
  void run_random_slice();

  bool is_finished() const { return live_threads_ == 0 && !failure_; }
  bool wants_turn() const { return wants_turn_; }
  bool was_idle() const { return was_idle_; } ///< Whether its warps only waited, when it last ran.
  const std::optional<Failure> &failure() const { return failure_; }
  uint64_t take_instructions_run() { return std::exchange(instructions_run_, 0); }

  uint64_t number() const { return number_; }
  unsigned threads() const { return threads_.count(); }
  unsigned live_threads() const { return live_threads_; }
  unsigned warp_count() const { return warp_count_; }
  const Warp &warp(unsigned index) const { return *warps_[index]; }
  const Launch &launch() const { return grid_.launch; }
  bool is_guest() const { return grid_.is_guest; }

  /// The lanes of a warp that have reached a barrier since it last opened.
  LaneMask arrivals(unsigned index, unsigned barrier) const {
    return warps_[index]->arrived_at_[barrier];
  }
  /// Those of them that wait there.
  LaneMask held(unsigned index, unsigned barrier) const { return warps_[index]->held_by_[barrier]; }
  LaneMask retired(unsigned index) const { return warps_[index]->present_ & ~warps_[index]->live_; }

  void add_positions(Positions &positions) const;

  /// What an observer keeps for this block, made on first use. The core reuses a `Block`, and so
  /// this, for later blocks of the launch.
  template <typename State> [[gnu::always_inline]] State &state() const {
    const size_t index = k_state_index<State>;
    if (index >= states_.size() || !states_[index]) [[unlikely]]
      keep_state(index, [] { return std::shared_ptr<void>(std::make_shared<State>()); });
    return *static_cast<State *>(states_[index].get());
  }

private:
  friend class Warp;

  struct Barrier {
    unsigned expected = 0;
    unsigned arrived = 0;
    unsigned votes = 0;
  };

  /// The first access beyond the stack. The warp runs on for a little, to learn how much it needs.
  struct Overflow {
    StackTrace site;
    uint64_t bytes;
  };

  /// An access to a word that is partly out of bounds, which may yet prove valid: see widened.cpp.
  struct Widened {
    Warp *warp;
    unsigned lane;
    StackTrace site;
    Space space;
    Access access;
    uint64_t address;
    const std::byte *place;
    uint32_t outside; ///< The bits that are out of bounds.
    uint32_t before;
    unsigned age = 0;
  };

  static size_t next_state_index();
  template <typename State> static inline const size_t k_state_index = next_state_index();

  void keep_state(size_t index, std::shared_ptr<void> (*make)()) const;
  void start_warp(unsigned index);
  void run_warp(Warp &warp, uint32_t budget);
  bool await_host(Warp &warp);
  void finish_overflow(Warp &warp, Stop stop);
  void end_round();
  void open_if_complete(unsigned barrier);

  Grid &grid_;
  Windows windows_;
  std::vector<std::unique_ptr<Warp>> warps_;
  std::vector<std::byte> shared_;
  Barrier barriers_[k_barriers];
  std::optional<Failure> failure_;
  std::optional<Overflow> overflow_;
  std::vector<Widened> widened_;
  mutable std::vector<std::shared_ptr<void>> states_;
  std::vector<Observer *> watchers_; ///< Of accesses.
  uint64_t number_ = 0;
  uint64_t instructions_run_ = 0;
  Dim3 position_;
  Dim3 threads_;
  unsigned warp_count_ = 0;
  unsigned live_threads_ = 0;
  bool has_turn_ = false;
  bool wants_turn_ = false;
  bool was_idle_ = false;
};

/// Leaves the core to other threads for a moment.
void doze();

/// How far a warp that has overflowed its stack may go on, per thread.
inline constexpr uint64_t k_overflow_allowance = uint64_t{512} << 10;

} // namespace gridtest::simulator
