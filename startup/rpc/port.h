// The device's side of a host call. <gridtest/protocol/rpc.h> states who owns a port's slots when.
//
// A group of lanes holds a port together and goes through the same steps in the same order, each
// lane with a slot of its own. Only the group's first lane touches the lock and the turn words, so
// lanes in lockstep never wait for each other.
#pragma once

#include "startup/target.h"

#include <gridtest/protocol/rpc.h>

namespace gridtest::startup {

using protocol::Opcode;

/// Where a group's port is. Small enough to be passed in registers.
struct PortPlace {
  Lanes lanes;
  uint32_t index;
};

class Port {
public:
  /// Waits for a free port. Every lane of the group passes the same opcode.
  Port(Lanes lanes, Opcode opcode);
  ~Port();
  Port(const Port &) = delete;
  Port &operator=(const Port &) = delete;

  Lanes lanes() const { return place_.lanes; }

  void send(uint64_t word0 = 0, uint64_t word1 = 0, uint64_t word2 = 0);
  void send_stream(const void *data, uint64_t size);

  /// The reply stays valid until the next step.
  const protocol::Slot &receive();

  /// Stores at most `capacity` bytes, and returns how many.
  uint64_t receive_stream(void *data, uint64_t capacity);

private:
  PortPlace place_;
  bool received_last_ = false;
};

/// Calls `conversation(port)` on the active lanes, with one port for each opcode among them.
template <class Conversation>
[[gnu::always_inline]] inline void converse(Opcode opcode, Conversation conversation) {
  // All lanes stay in the loop to its end. Were a group to leave when served, the conversation
  // would lie after the loop, where lanes in lockstep meet again.
  const Lanes all = Lanes::active();
  for (uint64_t waiting = all.mask; waiting != 0;) {
    const auto own = static_cast<uint32_t>(opcode);
#ifdef __AMDGPU__
    // A shuffle does not cross the halves of a 64-lane wave on gfx10 and later.
    const uint32_t first = __builtin_amdgcn_readlane(own, __builtin_ctzll(waiting));
#else
    const uint32_t first =
        __gpu_shuffle_idx_u32(all.mask, __builtin_ctzll(waiting), own, __gpu_num_lanes());
#endif
    const bool chosen = own == first;
    const Lanes group{all.ballot(chosen)};
    if (chosen) {
      Port port(group, opcode);
      conversation(port);
    }
    waiting &= ~group.mask;
  }
}

} // namespace gridtest::startup
