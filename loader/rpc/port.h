// The host's end of one port, for the length of one conversation.
//
// The device can write the shared block at any time, so the header and the slots are copied out
// once and only the copies are read. A step that must wait for the device suspends instead, so a
// device that dies in mid-conversation holds up nothing.
#pragma once

#include "gridtest/protocol/rpc.h"
#include "loader/launch.h"
#include "loader/rpc/task.h"

#include <optional>

namespace gridtest::loader {

/// The shared block, and the host's own record of the words that only it may write.
class Mailboxes {
public:
  Mailboxes(void *block, protocol::RpcLayout layout);

  uint32_t ports() const { return layout_.ports; }
  uint32_t lanes() const { return layout_.lanes; }
  /// Acquires the port's header and slots if they are the host's.
  bool hosts_turn(uint32_t port) const;
  /// Whether the port's words hold what the protocol allows.
  bool intact(uint32_t port) const;
  void hand_over(uint32_t port);
  protocol::PortHeader header(uint32_t port) const;
  protocol::Slot &slot(uint32_t port, uint32_t lane) const;

private:
  uint32_t *word(size_t offset, uint32_t port) const;

  char *block_;
  protocol::RpcLayout layout_;
  std::vector<uint8_t> host_words_;
};

/// One active lane's side of the conversation.
struct Lane {
  uint32_t index = 0;
  uint64_t thread = 0; ///< The same in each of a thread's calls, or 0 if the client does not say.
  protocol::Slot slot{};
  std::string stream;
};

class Port {
public:
  /// `ending` is where `stop` leaves its outcome.
  Port(Mailboxes &mailboxes, uint32_t index, std::optional<Outcome> &ending);

  const protocol::PortHeader &header() const { return header_; }
  std::vector<Lane> &lanes() { return lanes_; }

  /// These move each lane's `slot`, or its `stream`.
  Task receive();
  Task send();
  Task receive_stream();
  Task send_stream();

  /// Keeps the slots, and lets the device wait, until the server next polls.
  Task rest();
  bool is_resting() const { return is_resting_; }

  /// Ends the launch. The conversation that awaits this is never resumed.
  std::suspend_always stop(Outcome outcome);
  /// Stops for a call that no correct client makes.
  std::suspend_always reject(const std::string &what);

  /// For the server: adopts the conversation, then runs it as far as the device has come.
  void begin(Task conversation);
  /// Returns true once the conversation is over and the slots are the device's again.
  bool resume();

private:
  Task take_turn();

  Mailboxes &mailboxes_;
  uint32_t index_;
  std::optional<Outcome> &ending_;
  protocol::PortHeader header_;
  std::vector<Lane> lanes_;
  bool holding_ = false; ///< The last step was a receive.
  bool is_resting_ = false;
  std::coroutine_handle<> waiting_;
  Task conversation_;
};

} // namespace gridtest::loader
