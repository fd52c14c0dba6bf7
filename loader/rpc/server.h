// Serves a device's host calls. It never waits for the device and makes no driver calls.
#pragma once

#include "loader/rpc/conversations.h"

namespace gridtest::loader {

class RpcServer {
public:
  /// `block` is zeroed and has `layout.size()` bytes.
  RpcServer(void *block, protocol::RpcLayout layout, Services &services);

  /// Takes one step on every port that is the host's. Returns whether there was one.
  bool poll();
  /// Whether `poll` would find something to do.
  bool is_wanted() const;
  /// After a launch, serves what was posted just before its end. If the kernel `completed`, a
  /// conversation left open is a fault. Returns whether there was anything to serve.
  bool drain(bool completed);

  /// Set once the program has exited, aborted or broken the protocol.
  const std::optional<Outcome> &ending() const { return ending_; }

private:
  Mailboxes mailboxes_;
  Services &services_;
  std::vector<std::unique_ptr<Port>> open_; ///< Null where no conversation is open.
  std::optional<Outcome> ending_;
};

} // namespace gridtest::loader
