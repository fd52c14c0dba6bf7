// Reads an image's coverage counters after each launch, since after a fault it may be too late.
#pragma once

#include "gridtest/protocol/coverage.h"
#include "loader/backends/driver.h"
#include "loader/coverage.h"

namespace gridtest::loader {

class CounterReader {
public:
  llvm::Error set_up(Device &device, const Image &image, bool is_wanted) {
    const Global *global =
        is_wanted ? image.find_global(protocol::k_coverage_counters_symbol) : nullptr;
    reported_.assign(global != nullptr ? global->size / sizeof(uint64_t) : 0, 0);
    present_ = reported_;
    return global != nullptr ? device.global_address(global->name).moveInto(address_)
                             : llvm::Error::success();
  }

  /// For a sound device.
  llvm::Error read(Device &device) {
    return present_.empty() ? llvm::Error::success()
                            : device.read(present_.data(), address_, bytes());
  }

  /// For one that has faulted or hangs, which only a simulator can still be asked.
  bool salvage(const protocol::Simulator *simulator) {
    return present_.empty() ||
           (simulator != nullptr && simulator->read_memory(present_.data(), address_, bytes()));
  }

  std::vector<CountChange> take_changes() {
    std::vector<CountChange> changes;
    for (size_t index = 0; index < present_.size(); ++index)
      if (present_[index] != reported_[index])
        changes.push_back(
            {index, present_[index] - std::exchange(reported_[index], present_[index])});
    return changes;
  }

private:
  size_t bytes() const { return present_.size() * sizeof(uint64_t); }

  uint64_t address_ = 0;
  std::vector<uint64_t> present_, reported_;
};

} // namespace gridtest::loader
