// What the device keeps for one launch: its threads' slots, and the words that say how it ended.
//
// A passing test leaves all of it fit for the next, so that no driver call is spent on it. Its
// slots are still zero, and what says that it finished holds its id, which no later launch has.
#pragma once

#include "gridtest/protocol/runtime.h"
#include "loader/worker/globals.h"

namespace gridtest::loader {

class LaunchState {
public:
  LaunchState(Device &device, const Image &image, Globals &globals)
      : device_(device), image_(image), globals_(globals) {}

  llvm::Error set_up();
  /// Makes sure of this many slots, which need not be zero.
  llvm::Error reserve_slots(uint64_t count);

  /// Gives the launch its id and its settings. Returns why the grid is too large, or nothing.
  llvm::Expected<std::string> begin(Launch &launch);
  /// After a launch that the driver calls complete. True if the image cannot tell.
  llvm::Expected<bool> has_finished(const Grid &grid);
  /// Device code that has spoken to the loader may have changed its slots and its settings.
  void end(bool has_spoken);

  /// An inner launch shares the slots. Returns whether it must clear that many first, as it then
  /// will.
  bool begin_inner(uint64_t slots);
  void end_inner(bool has_spoken);

  /// May be read while a kernel runs.
  uint64_t stage() const;
  /// If the trap that ended a launch was for undefined behaviour, says so and where.
  void explain_trap(Outcome &outcome) const;

private:
  llvm::Error share(llvm::StringRef pointer, size_t size, SharedBlock &block);
  protocol::LaunchEnd *launch_end() const {
    return static_cast<protocol::LaunchEnd *>(launch_end_.host);
  }

  Device &device_;
  const Image &image_;
  Globals &globals_;
  bool has_ids_ = false; ///< And says when it uses its slots.
  uint32_t id_ = 0, last_id_ = protocol::k_no_launch_id;
  SharedBlock stage_word_, launch_end_;
  uint64_t another_finished_ = 0;
  uint64_t slots_ = 0, slot_count_ = 0;
  uint64_t clean_slots_ = 0; ///< The first so many are zero.
};

/// 0 if our crt1 does not start the image, and the most if the version cannot be read.
uint32_t runtime_version(const Image &image);

} // namespace gridtest::loader
