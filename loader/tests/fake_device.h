// A server, and the device's end of its mailboxes for a test to drive.
#pragma once

#include "loader/rpc/server.h"

namespace gridtest::loader {

class FakeDevice final : RpcSink {
public:
  static constexpr protocol::RpcLayout k_layout{.ports = 2, .lanes = 32};

  uint32_t &host_word(uint32_t port) { return at<uint32_t>(k_layout.host_words())[port]; }
  uint32_t &device_word(uint32_t port) { return at<uint32_t>(k_layout.device_words())[port]; }
  protocol::PortHeader &header(uint32_t port) {
    return at<protocol::PortHeader>(k_layout.headers())[port];
  }
  protocol::Slot &slot(uint32_t port, uint32_t lane) {
    return at<protocol::Slot>(k_layout.slots())[port * k_layout.lanes + lane];
  }

  /// Hands the port over and lets the host take one step.
  void flip(uint32_t port) {
    device_word(port) ^= 1;
    server.poll();
  }

  std::vector<uint64_t> block = std::vector<uint64_t>(k_layout.size() / 8);
  Services services{.sink = *this, .arena = {1 << 20, 4096}};
  RpcServer server{block.data(), k_layout, services};
  std::string printed;

private:
  template <class Item> Item *at(size_t offset) {
    return reinterpret_cast<Item *>(reinterpret_cast<char *>(block.data()) + offset);
  }
  void output(OutputStream, uint64_t, llvm::StringRef text, bool) override { printed += text; }
  void message(llvm::StringRef bytes) override { printed += bytes; }
  void commit() override {}
};

} // namespace gridtest::loader
