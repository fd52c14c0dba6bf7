// A warp whose lanes progress independently.
//
// Lanes that are at one instruction of one call form a group. One group runs at a time, until it
// splits, waits, or reaches a block that ranks after another group's. Groups that meet merge.
#pragma once

#include "simulator/core/known_runs.h"
#include "simulator/core/warp.h"
#include "simulator/fusion/fuser.h"
#include "simulator/ptx/copies.h"
#include "simulator/ptx/driver_functions.h"
#include "simulator/ptx/instruction.h"

namespace gridtest::simulator::ptx {

class Program;

constexpr uint64_t align_up(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

/// What all warps of a launch share.
struct KernelCall {
  Program *program = nullptr;
  const Function *kernel = nullptr;
  std::vector<std::byte> parameters;
  uint64_t parameter_address = 0; ///< Of a copy in memory, if the kernel needs one.
  uint32_t dynamic_shared_bytes = 0;
  std::vector<std::pair<const Variable *, uint32_t>> shared_offsets;
  DriverHeap *heap = nullptr;
  uint64_t number = 0;            ///< Of the launch, in the process.
  uint64_t workspace_address = 0; ///< In a cooperative launch: where its blocks meet.
};

inline constexpr uint32_t k_no_register = UINT32_MAX;

inline uint32_t register_of(const Argument &argument) {
  return argument.kind == Argument::Kind::Register ? argument.index : k_no_register;
}

/// One call of a function, by the lanes that made it together.
struct Frame {
  const Routine *routine = nullptr;
  Frame *parent = nullptr;
  const Instruction *call = nullptr; ///< In the parent.
  std::byte *rows = nullptr;         ///< The end of the registers.
  Mask lanes = 0;                    ///< Those that have not returned.
  uint32_t depth = 0;
  uint64_t calls = 0; ///< See `Position`.

  // Offsets in private memory.
  uint32_t base = 0;
  uint32_t addressable_from = 0;
  uint32_t end = 0;            ///< The furthest that any lane's part has reached.
  uint32_t tops[k_lanes] = {}; ///< Where each lane's next `alloca` goes.

  Pages storage;
  uint32_t capacity = 0;

  std::vector<Undefined> undefined; ///< For each register. Empty as long as all are defined.

  Undefined undefined_in(uint32_t index) const {
    return index < undefined.size() ? undefined[index] : Undefined{};
  }
  void assign_undefined(uint32_t index, Mask written, const Undefined &value) {
    if ((value.lanes & written) != 0)
      undefined.resize(routine->registers);
    if (index < undefined.size())
      undefined[index].assign(written, value);
  }
};

struct Group {
  enum class State : uint8_t {
    Ready,
    Yielded, ///< It has spun for long, and runs again when no group is ready.
    AtBarrier,
    AtLaneOperation,
  };

  Frame *frame;
  const Instruction *ip; ///< The next to run, or the one at which it waits.
  Mask mask;
  uint32_t rank;
  State state;
};

class PtxWarp final : public Warp {
public:
  explicit PtxWarp(const KernelCall &call) : call_(call) {}

  void start() override;
  Stop run(uint32_t budget) override;
  uint64_t pc(unsigned lane) const override;
  Position position(unsigned lane) const override;
  void callers(unsigned lane, std::vector<uint64_t> &pcs) const override;
  void stored_bytes(unsigned lane, std::span<std::byte, 64> bytes) const override;
  void released(LaneMask lanes, BarrierResult result) override;

  const KernelCall &call() const { return call_; }
  Mode mode() const { return mode_; }
  Frame &frame() const { return *frame_; }
  /// A thread that waits at an mbarrier lands other warps' copies too.
  Copies &copies() const { return copies_; }
  KnownRuns<uint64_t, k_lanes> &known_runs() { return known_runs_; }
  std::vector<Group> &groups() { return groups_; } ///< All but the one that runs.

  /// A step calls this before any service of the core, which may ask where its lanes are.
  void at(const Instruction *ip) { current_ = ip; }

  /// Counts the block that `ip` ends.
  void charge(const Instruction *ip, unsigned lanes) {
    budget_ -= ip->cost;
    thread_instructions_ += uint64_t{ip->cost} * lanes;
  }

  /// Whether the running group may take an edge without asking whose turn it is.
  bool may_follow(const Edge &edge) const { return budget_ > 0 && edge.rank[order_] < rank_limit_; }
  bool has_budget() const { return budget_ > 0; }

  // The ways in which a step hands lanes back, after which it returns.
  void queue(const Edge &edge, Mask mask) { queue(frame_, edge, mask); }
  void queue(Frame *frame, const Edge &edge, Mask mask);
  void wait(const Instruction *ip, Mask mask, Group::State state);
  void pause(const Instruction *resume_at, Mask mask, Stop stop);
  void interrupt(const Instruction *ip, Mask mask) { pause(ip, mask, interruption()); }
  void fault(const Instruction *ip, Mask mask, Termination ending, std::string what);

  /// Makes a waiting group ready, at the block after its instruction.
  void wake(Group &group) const;

  /// The running group has read memory that another thread may be about to change.
  void note_poll();

  /// Enters a function, in a frame that becomes `frame()`. False if interrupted.
  bool push_frame(const Routine &routine, const Instruction *call, Mask mask);

  /// Takes lanes out of `frame()`, whose parent becomes `frame()`.
  void pop_frame(Mask mask);

  /// Whether the running group is the only one, so that it need not ask whose turn it is.
  bool is_alone() const { return groups_.empty(); }

  /// No lane of another group is in a frame that has just been entered.
  void entered_frame() { rank_limit_ = must_yield() ? 0 : ~uint32_t{0}; }

private:
  const Group *group_of(unsigned lane) const;
  bool pick();
  bool must_yield() const { return starvation_ > patience_; }
  bool reserve_frame(const Routine &routine, unsigned lane, uint64_t end);

  const KernelCall &call_;
  Mode mode_ = Mode::Warp;
  unsigned order_ = 0;

  Frame *frame_ = nullptr;
  const Instruction *current_ = nullptr;
  Mask running_ = 0;
  uint32_t rank_limit_ = 0;
  int64_t budget_ = 0;
  uint64_t thread_instructions_ = 0;
  std::optional<Stop> stop_;

  uint32_t starvation_ = 0; ///< How long other groups have waited for lanes that seem to spin.
  uint32_t patience_ = 0;

  fusion::Warmth warmth_;
  KnownRuns<uint64_t, k_lanes> known_runs_;
  mutable Copies copies_;
  std::vector<Group> groups_;
  std::vector<std::unique_ptr<Frame>> frames_;
  std::vector<Frame *> spare_frames_;
};

/// Runs the lane operations whose members have all arrived. See lanes.cpp.
void complete_lane_operations(PtxWarp &warp);

/// Gives a group that leaves a barrier the result of its reduction, if any. See control.cpp.
void finish_barrier(const Group &group, BarrierResult result);

/// Ends a step by taking an edge.
#define GRIDTEST_PTX_FOLLOW(edge)                                                                  \
  if (warp.may_follow(edge)) [[likely]]                                                            \
    GRIDTEST_PTX_GO_TO((edge).target);                                                             \
  return warp.queue(edge, mask)

} // namespace gridtest::simulator::ptx
