#include "loader/rpc/server.h"

#include <algorithm>

namespace gridtest::loader {

RpcServer::RpcServer(void *block, protocol::RpcLayout layout, Services &services)
    : mailboxes_(block, layout), services_(services), open_(layout.ports) {}

bool RpcServer::poll() {
  bool busy = false;
  for (uint32_t index = 0; index < mailboxes_.ports(); ++index) {
    if (!mailboxes_.intact(index)) {
      if (!ending_)
        ending_ = {.ending = Ending::Faulted, .detail = "overwrote the mailbox for host calls"};
      continue;
    }
    if (!mailboxes_.hosts_turn(index))
      continue;
    std::unique_ptr<Port> &port = open_[index];
    const bool was_resting = port && port->is_resting();
    if (!port) {
      port = std::make_unique<Port>(mailboxes_, index, ending_);
      port->begin(converse(*port, services_));
    }
    if (port->resume())
      port.reset();
    busy |= !was_resting || !port || !port->is_resting();
  }
  if (busy)
    services_.sink.commit();
  return busy;
}

bool RpcServer::is_wanted() const {
  for (uint32_t index = 0; index < mailboxes_.ports(); ++index)
    if (mailboxes_.hosts_turn(index) || !mailboxes_.intact(index))
      return true;
  return false;
}

bool RpcServer::drain(bool completed) {
  // A device that has stopped has at most one step waiting on each port.
  const bool busy = poll();
  services_.files.flush_all();
  if (completed && !ending_ && std::ranges::any_of(open_, [](auto &port) { return !!port; }))
    ending_ = {.ending = Ending::Faulted, .detail = "ended in the middle of a host call"};
  return busy;
}

} // namespace gridtest::loader
