#include "loader/support/channel.h"

#include <cerrno>
#include <cmath>
#include <cstring>
#include <poll.h>
#include <sys/socket.h>

namespace gridtest::loader {

void Channel::post(llvm::StringRef message) {
  uint64_t size = message.size();
  outgoing_.append(reinterpret_cast<const char *>(&size), sizeof size).append(message);
}

bool Channel::flush() {
  llvm::StringRef rest = outgoing_;
  while (!rest.empty()) {
    ssize_t sent = send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR)
      break;
    rest = rest.drop_front(std::max<ssize_t>(sent, 0));
  }
  bool whole = rest.empty();
  outgoing_.clear();
  return whole;
}

std::optional<llvm::StringRef> Channel::next() const {
  llvm::StringRef rest = llvm::StringRef(incoming_).drop_front(taken_);
  uint64_t size = 0;
  if (rest.size() < sizeof size)
    return std::nullopt;
  std::memcpy(&size, rest.data(), sizeof size);
  if (rest.size() - sizeof size < size)
    return std::nullopt;
  return rest.substr(sizeof size, size);
}

std::optional<std::string> Channel::take() {
  const std::optional<llvm::StringRef> message = next();
  if (!message)
    return std::nullopt;
  taken_ += sizeof(uint64_t) + message->size();
  return message->str();
}

void Channel::send_what_fits() {
  if (outgoing_.empty())
    return;
  ssize_t sent =
      send(socket_.get(), outgoing_.data(), outgoing_.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  if (sent >= 0)
    outgoing_.erase(0, sent);
  else if (errno != EAGAIN && errno != EINTR)
    outgoing_.clear();
}

std::optional<std::string> Channel::receive(double timeout_s) {
  send_what_fits();
  std::optional<std::string> message = take();
  for (double end = now() + timeout_s; !message && !closed_; message = take()) {
    pollfd request{socket_.get(), static_cast<short>(POLLIN | (outgoing_.empty() ? 0 : POLLOUT)),
                   0};
    if (poll(&request, 1, static_cast<int>(std::ceil(std::max(end - now(), 0.0) * 1000))) <= 0)
      break;
    send_what_fits();
    if (request.revents == POLLOUT)
      continue;
    incoming_.erase(0, std::exchange(taken_, 0));
    char chunk[1 << 16];
    ssize_t size = recv(socket_.get(), chunk, sizeof chunk, 0);
    if (size > 0)
      incoming_.append(chunk, size);
    else
      closed_ = size == 0 || errno != EINTR;
  }
  return message;
}

} // namespace gridtest::loader
