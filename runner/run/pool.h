// Runs numbered tasks in a few child processes. Each child is a supervisor with a worker of its
// own, which it keeps from task to task.
#pragma once

#include "loader/supervisor/worker_process.h"

#include <functional>

namespace gridtest::runner {

struct PoolTasks {
  size_t count;
  /// Runs in a child, which has a copy of all that existed when the pool was started.
  std::function<std::string(size_t task, loader::WorkerProcess &)> run;
  /// Runs here, once for every task. The error says why it has no result.
  std::function<void(size_t task, llvm::Expected<std::string>)> done;
};

void run_pool(const PoolTasks &tasks, unsigned processes);

/// Runs `body` with stdout and stderr going to the text that it returns, shortened if it is long.
std::string capture_output(llvm::function_ref<void()> body);

/// Keeps the start and the end of a text that grows past 64 KiB.
void append_bounded(std::string &text, llvm::StringRef more);

} // namespace gridtest::runner
