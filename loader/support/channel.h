// Whole messages over a stream socket.
#pragma once

#include "loader/support/io.h"

#include <optional>

namespace gridtest::loader {

class Channel {
public:
  Channel() = default;
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  int descriptor() const { return socket_.get(); }

  /// Adds a message to those that `flush` will send.
  void post(llvm::StringRef message);
  /// False if the other end has gone.
  bool flush();
  /// Never waits. If the other end has gone, `receive` finds that out.
  void send_what_fits();

  /// The next message, or nothing if none is whole after `timeout_s`, after a signal, or because
  /// the other end has gone. Meanwhile it sends what was posted, as the other end takes it.
  std::optional<std::string> receive(double timeout_s);
  /// Whether a whole message is already here.
  bool has_received() const { return next().has_value(); }
  bool closed() const { return closed_; }

private:
  std::optional<llvm::StringRef> next() const;
  std::optional<std::string> take();

  Descriptor socket_;
  std::string outgoing_, incoming_;
  size_t taken_ = 0;
  bool closed_ = false;
};

} // namespace gridtest::loader
