// Runs another program.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace gridtest::loader {

struct Finished {
  std::optional<int> wait_status; ///< Nothing if it was killed, for its time or by an interrupt.
  std::string output;             ///< Of stdout and stderr, bounded as it arrives.
};

/// The first word is the program's path. It gets a process group of its own, which is killed whole.
/// A timeout of 0 is no limit.
llvm::Expected<Finished> run_captured(llvm::ArrayRef<std::string> words, double timeout_s = 0);

} // namespace gridtest::loader
