// A wave: its registers and private memory, and what the handlers of steps do with them.
#pragma once

#include "simulator/amdgcn/step.h"
#include "simulator/core/known_runs.h"
#include "simulator/core/warp.h"
#include "simulator/fusion/fuser.h"

#include <array>
#include <string>
#include <utility>
#include <vector>

namespace gridtest::simulator::amdgcn {

class Dispatch;
class Program;

/// The lanes' private memory. Their words are interleaved as on hardware, so a wave that spills a
/// register copies one row.
class Scratch {
public:
  explicit Scratch(unsigned lanes) : lanes_(lanes) {}

  u64 reserved() const { return reserved_; }
  /// Makes this many bytes of every lane usable. Those that are new hold poison.
  void reserve(u64 bytes);
  u32 *row(u64 offset) { return &words_[offset / 4 * lanes_]; }

  /// Accesses of any alignment, to a reserved range.
  void read(unsigned lane, u64 offset, void *to, unsigned bytes);
  void write(unsigned lane, u64 offset, const void *from, unsigned bytes);

private:
  std::byte &byte(unsigned lane, u64 offset) {
    return reinterpret_cast<std::byte *>(row(offset) + lane)[offset % 4];
  }

  std::vector<u32> words_;
  u64 reserved_ = 0;
  u64 lanes_;
};

class Wave final : public Warp {
public:
  explicit Wave(const Dispatch &dispatch);

  // The heap would soon divide up the room of one that has ended, and find fresh pages for the
  // next.
  static void *operator new(size_t size, std::align_val_t alignment);
  static void operator delete(void *room, std::align_val_t alignment);

  void start() override;
  Stop run(uint32_t allowed) override;
  uint64_t pc(unsigned /*lane*/) const override { return current != nullptr ? current->pc : 0; }
  Position position(unsigned lane) const override {
    return {pc(lane), calls.empty() ? 0 : calls.back().digest};
  }
  void callers(unsigned lane, std::vector<uint64_t> &pcs) const override;
  void stored_bytes(unsigned lane, std::span<std::byte, 64> bytes) const override;

  u32 read32(const Location &from, unsigned lane) const {
    return words[from.word[0] + (lane & from.lane_mask)] ^ from.constant[0];
  }
  u64 read64(const Location &from, unsigned lane) const {
    const u32 high = words[from.word[1] + (lane & from.lane_mask)] ^ from.constant[1];
    return u64{high} << 32 | read32(from, lane);
  }
  void write64(const u16 (&to)[2], unsigned lane, u64 value) {
    words[to[0] + lane] = static_cast<u32>(value);
    words[to[1] + lane] = static_cast<u32>(value >> 32);
  }

  LaneMask exec() const { return (u64{words[k_exec + 1]} << 32 | words[k_exec]) & all_lanes; }
  /// Must follow every write to EXEC.
  void update_active_lanes() { set_active_lanes(exec()); }
  void set_active_lanes(LaneMask lanes) {
    if (lanes == active)
      return;
    count_thread_instructions();
    active = lanes;
    const bool single = std::has_single_bit(lanes);
    only_lane = single ? first_lane(lanes) : k_many_lanes;
    active_count = single ? 1 : lanes == all_lanes ? width : std::popcount(lanes);
  }
  void account(const Step &step) { budget -= step.executed; }
  /// Those since the last call, during which the active lanes have stayed the same.
  void count_thread_instructions() {
    thread_instructions += (std::exchange(counted_budget, budget) - budget) * active_count;
  }

  /// Checks an access to private memory, as `locate` does for the other spaces.
  bool admit_private(const Access &access, unsigned lane, u64 offset) {
    return offset + access.size <= scratch.reserved() || grow_private(access, lane, offset);
  }
  bool grow_private(const Access &access, unsigned lane, u64 offset);

  /// Of a row; or of a scalar register, where each "lane" is one of its bits.
  Undefined &undefined_in(u16 word) {
    return undefined[word < k_zero ? k_rows + word : (word - k_first_row) / width];
  }

  /// The lane that a report names for something that the whole wave does.
  unsigned leader() const {
    return first_lane((active & live()) != 0 ? active & live() : live()) % k_max_lanes;
  }

  // These end `run`. They return null, for a handler to return in turn.
  const Step *pause(const Step *next, Stop why) {
    resume = next;
    stop = why;
    return nullptr;
  }
  const Step *interrupted(const Step &step) { return pause(&step, interruption()); }
  const Step *fail_at(const Step &step, Termination ending, std::string what);

  /// Goes on with a trace, unless the budget is spent.
  const Step *enter(const Trace &trace) {
    const Step *first = trace.steps.data();
    if (trace.registers.vectors > allocated.vectors ||
        trace.registers.accumulators > allocated.accumulators) [[unlikely]]
      return lacks_registers(trace);
    if (budget > 0) [[likely]]
      return first;
    current = first;
    return pause(first, Stop::Preempted);
  }
  const Step *lacks_registers(const Trace &trace);
  void set_block_position();
  void set_thread_positions();

  struct Call {
    u32 pc;
    u32 returns_to;
    u64 digest; ///< Of it and the calls before it.
  };

  const Dispatch &dispatch;
  Program &program;
  const unsigned width;
  const LaneMask all_lanes;
  const RegisterCount allocated;

  LaneMask active = 0; ///< EXEC, except within an instruction that uses other lanes.
  unsigned only_lane = k_many_lanes;
  unsigned active_count = 0;
  Mode mode;
  i64 budget = 0;
  i64 counted_budget = 0;
  u64 thread_instructions = 0;
  const Step *current = nullptr; ///< Set before each call into the core, which may ask for the pc.
  const Step *resume = nullptr;
  Stop stop = Stop::Preempted;
  std::vector<Call> calls;
  Scratch scratch;
  std::vector<Undefined> undefined; ///< For each row and scalar, if the wave is checked.
  bool has_had_undefined = false;
  fusion::Warmth warmth;
  KnownRuns<u32, k_max_lanes> known_runs;

  alignas(64) u32 words[k_first_row + k_rows * k_max_lanes];
};

/// Ends a handler.
#define GRIDTEST_NEXT_STEP(wave, next, lane)                                                       \
  [[clang::musttail]] return (next)->run[(lane) / k_many_lanes](wave, next, lane)

/// Returns the step to run next, or null to stop.
using StepBody = const Step *(Wave &wave, const Step &step, unsigned lane);

/// Makes a handler of a step that may stop, branch or change EXEC.
template <StepBody body> void chained(Wave &wave, const Step *step, unsigned lane) {
  const Step *next = body(wave, *step, lane);
  if (next == nullptr) [[unlikely]]
    return;
  GRIDTEST_NEXT_STEP(wave, next, wave.only_lane);
}

} // namespace gridtest::simulator::amdgcn
