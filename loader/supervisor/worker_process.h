// The supervisor's hold on a worker.
#pragma once

#include "loader/image/image.h"
#include "loader/support/channel.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <sys/types.h>

namespace gridtest::loader {

/// Forks a child that the kernel kills when this process dies. The child runs `body`, which must
/// not return, with its end of `channel`.
llvm::Expected<pid_t> fork_child(Channel &channel, llvm::function_ref<void(Channel)> body);

class WorkerProcess {
public:
  WorkerProcess() = default;
  WorkerProcess(const WorkerProcess &) = delete;
  WorkerProcess &operator=(const WorkerProcess &) = delete;
  ~WorkerProcess() { stop(); }

  /// `purpose` tells later sessions whether the worker's device would suit them.
  llvm::Error spawn(const Image *image, std::string purpose);
  bool alive() const { return id_ != 0; }
  const std::string &purpose() const { return purpose_; }
  Channel &channel() { return channel_; }

  /// Asks for the reply of the running launch now.
  void abandon_launch();
  /// Lets the worker tear its device down, and kills it if that hangs.
  void stop();
  void kill();
  /// For a worker whose channel has closed: how it ended, as a phrase.
  std::string reap();

private:
  std::optional<int> wait(double seconds);

  pid_t id_ = 0;
  Channel channel_;
  std::string purpose_;
};

} // namespace gridtest::loader
