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

/// Takes what is in a pipe now, and no more: a process that is left behind may hold it open.
std::string drain(int pipe);

/// For `argv`, with its final null.
std::vector<char *> pointers_to(llvm::ArrayRef<std::string> words);

/// How a process ended, as a phrase: "exited with status 3".
std::string ending_text(int wait_status);

} // namespace gridtest::loader
