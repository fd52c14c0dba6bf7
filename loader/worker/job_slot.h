// The limit on runs at once on a device, across all processes and users of the machine.
#pragma once

#include "loader/support/io.h"

#include <sys/types.h>
#include <vector>

namespace gridtest::loader {

/// A place on one device. The kernel frees it when the process ends, however that happens.
class JobSlot {
public:
  /// Opens the device's file in `GRIDTEST_LOCK_DIR`, or in /tmp/gridtest-jobs. A process must open
  /// each device once only: closing any descriptor of a file drops the process's locks on it.
  static llvm::Expected<JobSlot> open(llvm::StringRef device_id);

  /// Takes the slot if fewer than `limit` are held. Otherwise `holders` says by which processes.
  llvm::Expected<bool> try_take(uint32_t limit, std::vector<pid_t> &holders);

  bool is_held() const { return is_held_; }

private:
  Descriptor file_;
  bool is_held_ = false;
};

} // namespace gridtest::loader
