// Runs numbered tasks in a few child processes. Each child is a supervisor with a worker of its
// own, which it keeps from task to task.
#pragma once

#include "loader/supervisor/worker_process.h"
#include "runner/run/builds.h"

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

/// The same for builds. A compiler's message comes back as the error.
void build_in_pool(size_t count, unsigned processes,
                   const std::function<llvm::Expected<ImageFile>(size_t task)> &build,
                   const std::function<void(size_t task, llvm::Expected<ImageFile>)> &done);

} // namespace gridtest::runner
