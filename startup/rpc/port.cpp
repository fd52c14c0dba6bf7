// Locks ports and passes their slots to and from the host.
//
// The shared block may lie across a bus without atomic read-modify-write. So it is only loaded and
// stored, each word by one side, and the locks are in device memory.
#include "startup/rpc/port.h"

extern "C" {
// LLVM's library defines it too. If both are linked, they share the one client and its locks.
GRIDTEST_EXPORT gridtest::protocol::RpcClient __llvm_rpc_client;
}

namespace gridtest::startup {
namespace {

constexpr int k_system = __MEMORY_SCOPE_SYSTEM;
constexpr uint32_t k_word_bytes = sizeof(uint64_t);
constexpr uint32_t k_slot_bytes = sizeof(protocol::Slot);

template <class T> T &shared(uint64_t array, uint32_t index) {
  return ((T *)reinterpret_cast<__gpu_global T *>(array))[index];
}

uint32_t &device_word(uint32_t port) {
  return shared<uint32_t>(__llvm_rpc_client.device_words, port);
}

bool is_devices_turn(uint32_t port) {
  return load_relaxed<k_system>(shared<uint32_t>(__llvm_rpc_client.host_words, port)) ==
         load_relaxed<k_system>(device_word(port));
}

uint32_t &lock_word(uint32_t port) { return __llvm_rpc_client.locks[port / 32]; }
uint32_t lock_bit(uint32_t port) { return 1U << port % 32; }

void unlock(uint32_t port) {
  release_fence();
  __scoped_atomic_fetch_and(&lock_word(port), ~lock_bit(port), __ATOMIC_RELAXED,
                            __MEMORY_SCOPE_DEVICE);
}

/// Takes the lock of a port whose last conversation the host has finished. Warps start their
/// search at different ports, so that they seldom meet.
uint32_t lock_free_port(uint32_t warp) {
  const uint32_t count = __llvm_rpc_client.port_count;
  if (count == 0)
    __builtin_trap();
  for (uint32_t port = warp % count;; port = port + 1 == count ? 0 : port + 1) {
    if (try_set_bits(lock_word(port), lock_bit(port))) {
      acquire_fence();
      if (is_devices_turn(port))
        return port;
      unlock(port);
    }
    pause();
  }
}

[[gnu::noinline]] uint32_t open_port(Lanes lanes, Opcode opcode) {
  uint32_t port = 0;
  if (lanes.leads()) {
    const uint32_t warp = warp_in_grid();
    port = lock_free_port(warp);
    acquire_fence<k_system>();
    shared<protocol::PortHeader>(__llvm_rpc_client.headers,
                                 port) = {lanes.mask, static_cast<uint32_t>(opcode), warp + 1};
  }
  lanes.sync();
  return lanes.from_leader(port);
}

[[gnu::noinline]] protocol::Slot &await_slot(PortPlace place) {
  while (!is_devices_turn(place.index))
    pause();
  acquire_fence<k_system>();
  return shared<protocol::Slot>(__llvm_rpc_client.slots,
                                place.index * __gpu_num_lanes() + __gpu_lane_id());
}

/// The first meeting keeps the flip behind every lane's use of its slot. The second keeps any lane
/// from comparing the words before the flip, when they would still say that the turn is its own.
[[gnu::noinline]] void hand_over(PortPlace place) {
  place.lanes.sync();
  release_fence<k_system>();
  if (place.lanes.leads()) {
    uint32_t &word = device_word(place.index);
    store_relaxed<k_system>(word, load_relaxed<k_system>(word) ^ 1);
  }
  place.lanes.sync();
}

/// Gathers whole words, because each store to a slot crosses the bus.
[[gnu::noinline]] void send_bytes(PortPlace place, const unsigned char *bytes, uint64_t size) {
  uint64_t sent = 0;
  uint32_t word = 1;
  do {
    protocol::Slot &slot = await_slot(place);
    if (word == 1)
      slot.words[0] = size;
#pragma nounroll
    for (; word < k_slot_bytes / k_word_bytes && sent < size; ++word) {
      uint64_t value = 0;
      if (size - sent >= k_word_bytes) {
        __builtin_memcpy(&value, bytes + sent, k_word_bytes);
        sent += k_word_bytes;
      } else {
#pragma nounroll
        for (uint32_t shift = 0; sent < size; shift += 8)
          value |= uint64_t{bytes[sent++]} << shift;
      }
      slot.words[word] = value;
    }
    hand_over(place);
    word = 0;
  } while (place.lanes.ballot(sent < size));
}

} // namespace

Port::Port(Lanes lanes, Opcode opcode) : place_{lanes, open_port(lanes, opcode)} {}

Port::~Port() {
  place_.lanes.sync();
  if (place_.lanes.leads())
    unlock(place_.index);
}

void Port::send(uint64_t word0, uint64_t word1, uint64_t word2) {
  protocol::Slot &slot = await_slot(place_);
  slot.words[0] = word0;
  slot.words[1] = word1;
  slot.words[2] = word2;
  hand_over(place_);
  received_last_ = false;
}

void Port::send_stream(const void *data, uint64_t size) {
  send_bytes(place_, static_cast<const unsigned char *>(data), size);
  received_last_ = false;
}

const protocol::Slot &Port::receive() {
  if (received_last_)
    hand_over(place_);
  received_last_ = true;
  return await_slot(place_);
}

uint64_t Port::receive_stream(void *data, uint64_t capacity) {
  uint64_t size = 0;
  uint64_t received = 0;
  uint32_t at = k_word_bytes;
  do {
    const protocol::Slot &slot = receive();
    if (at != 0)
      size = slot.words[0];
    for (; at < k_slot_bytes && received < size; ++at, ++received)
      if (received < capacity)
        static_cast<char *>(data)[received] = reinterpret_cast<const char *>(&slot)[at];
    at = 0;
  } while (place_.lanes.ballot(received < size));
  return size < capacity ? size : capacity;
}

} // namespace gridtest::startup
