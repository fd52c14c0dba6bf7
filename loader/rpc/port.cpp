#include "loader/rpc/port.h"

#include <algorithm>
#include <cstring>

namespace gridtest::loader {
namespace {

using protocol::Slot;

constexpr size_t k_length_bytes = sizeof(uint64_t);

char *slot_bytes(Lane &lane) { return reinterpret_cast<char *>(lane.slot.words); }

} // namespace

Mailboxes::Mailboxes(void *block, protocol::RpcLayout layout)
    : block_(static_cast<char *>(block)), layout_(layout), host_words_(layout.ports) {}

uint32_t *Mailboxes::word(size_t offset, uint32_t port) const {
  return reinterpret_cast<uint32_t *>(block_ + offset) + port;
}

bool Mailboxes::hosts_turn(uint32_t port) const {
  return __atomic_load_n(word(layout_.device_words(), port), __ATOMIC_ACQUIRE) != host_words_[port];
}

bool Mailboxes::intact(uint32_t port) const {
  return __atomic_load_n(word(layout_.device_words(), port), __ATOMIC_RELAXED) <= 1 &&
         __atomic_load_n(word(layout_.host_words(), port), __ATOMIC_RELAXED) == host_words_[port];
}

void Mailboxes::hand_over(uint32_t port) {
  host_words_[port] ^= 1;
  __atomic_store_n(word(layout_.host_words(), port), host_words_[port], __ATOMIC_RELEASE);
}

protocol::PortHeader Mailboxes::header(uint32_t port) const {
  return reinterpret_cast<protocol::PortHeader *>(block_ + layout_.headers())[port];
}

Slot &Mailboxes::slot(uint32_t port, uint32_t lane) const {
  return reinterpret_cast<Slot *>(block_ + layout_.slots())[size_t{port} * layout_.lanes + lane];
}

Port::Port(Mailboxes &mailboxes, uint32_t index, std::optional<Outcome> &ending)
    : mailboxes_(mailboxes), index_(index), ending_(ending), header_(mailboxes.header(index)) {
  for (uint32_t lane = 0; lane < mailboxes.lanes(); ++lane)
    if (header_.lane_mask >> lane & 1)
      lanes_.push_back(
          {.index = lane, .thread = header_.warp ? uint64_t{header_.warp} * 64 + lane : 0});
}

Task Port::take_turn() {
  // Waiting even when the device has already answered keeps one port from starving the rest.
  struct Wait : std::suspend_always {
    std::coroutine_handle<> &waiting;
    void await_suspend(std::coroutine_handle<> step) const { waiting = step; }
  };
  co_await Wait{{}, waiting_};
}

Task Port::rest() {
  is_resting_ = true;
  co_await take_turn();
  is_resting_ = false;
}

Task Port::receive() {
  if (holding_)
    mailboxes_.hand_over(index_);
  co_await take_turn();
  for (Lane &lane : lanes_)
    lane.slot = mailboxes_.slot(index_, lane.index);
  holding_ = true;
}

Task Port::send() {
  if (!holding_)
    co_await take_turn();
  for (const Lane &lane : lanes_)
    mailboxes_.slot(index_, lane.index) = lane.slot;
  mailboxes_.hand_over(index_);
  holding_ = false;
}

Task Port::receive_stream() {
  co_await receive();
  std::vector<uint64_t> lengths;
  for (Lane &lane : lanes_) {
    lengths.push_back(lane.slot.words[0]);
    lane.stream.clear();
    if (lengths.back() > protocol::k_max_stream_bytes)
      co_await reject("a stream of " + std::to_string(lengths.back()) +
                      " bytes, over the limit of 1 MiB");
  }
  for (size_t skipped = k_length_bytes;; skipped = 0) {
    bool more = false;
    for (size_t i = 0; i < lanes_.size(); ++i) {
      std::string &stream = lanes_[i].stream;
      stream.append(slot_bytes(lanes_[i]) + skipped,
                    std::min(sizeof(Slot) - skipped, lengths[i] - stream.size()));
      more |= stream.size() < lengths[i];
    }
    if (!more)
      break;
    co_await receive();
  }
}

Task Port::send_stream() {
  for (Lane &lane : lanes_)
    lane.slot.words[0] = lane.stream.size();
  size_t sent = 0;
  bool more = true;
  for (size_t skipped = k_length_bytes; more; skipped = 0) {
    size_t room = sizeof(Slot) - skipped;
    more = false;
    for (Lane &lane : lanes_) {
      if (sent < lane.stream.size())
        lane.stream.copy(slot_bytes(lane) + skipped, room, sent);
      more |= sent + room < lane.stream.size();
    }
    sent += room;
    co_await send();
  }
}

std::suspend_always Port::stop(Outcome outcome) {
  if (!ending_)
    ending_ = std::move(outcome);
  return {};
}

std::suspend_always Port::reject(const std::string &what) {
  return stop({.ending = Ending::Faulted, .detail = "made a bad host call: " + what});
}

void Port::begin(Task conversation) {
  conversation_ = std::move(conversation);
  conversation_.handle().resume();
}

bool Port::resume() {
  if (waiting_)
    std::exchange(waiting_, {}).resume();
  if (!conversation_.handle().done())
    return false;
  if (holding_)
    mailboxes_.hand_over(index_);
  return true;
}

} // namespace gridtest::loader
