// One request to a worker, followed to its reply or to the worker's end.
#pragma once

#include "loader/supervisor/session.h"
#include "loader/worker/wire.h"

namespace gridtest::loader {

struct ExchangeLimits {
  double setup_s; ///< For all but a running kernel. 0 means no limit.
  /// When a running kernel times out. It is set as the kernel starts, and a listener may move it.
  double &deadline;
};

/// Follows the oldest request that has been posted and has no reply. What goes wrong with the
/// worker itself is in the reply's outcome, and the worker is then dead.
Reply follow(WorkerProcess &worker, const Launch &launch, ExchangeLimits limits,
             Listener *listener);

/// Posts a request that is no launch, and follows it.
Reply exchange(WorkerProcess &worker, const Request &request, ExchangeLimits limits,
               Listener *listener);

/// The reply, or what was wrong with it as an error.
llvm::Expected<Reply> checked(Reply reply);

} // namespace gridtest::loader
