// The program's end of the conversation that messages.h describes.
#pragma once

#include "loader/host_programs/messages.h"

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <sys/syscall.h>
#include <unistd.h>

namespace gridtest::loader {

inline constexpr int k_status_refused = 125;

/// Repeats a call of `send` or `recv` until all the bytes have passed.
template <class Call> bool transfer_all(char *bytes, size_t size, Call call) {
  while (size != 0) {
    const ssize_t done = call(bytes, size);
    if (done == 0 || (done < 0 && errno != EINTR))
      return false;
    bytes += std::max<ssize_t>(done, 0);
    size -= std::max<ssize_t>(done, 0);
  }
  return true;
}

/// Read once, since a program may clear its environment.
inline const SocketAddress &supervisor_address() {
  static const SocketAddress k_address = [] {
    const char *name = std::getenv(k_supervisor_variable);
    return SocketAddress(name != nullptr ? name : "");
  }();
  return k_address;
}

inline std::optional<Texts> converse(int socket, std::string bytes) {
  while (connect(socket, supervisor_address().get(), supervisor_address().size) != 0)
    if (errno != EINTR)
      return std::nullopt;
  const auto out = [&](char *from, size_t size) { return send(socket, from, size, MSG_NOSIGNAL); };
  const auto in = [&](char *to, size_t size) { return recv(socket, to, size, 0); };
  uint64_t size = bytes.size();
  bytes.insert(0, reinterpret_cast<char *>(&size), sizeof size);
  if (!transfer_all(bytes.data(), bytes.size(), out) ||
      !transfer_all(reinterpret_cast<char *>(&size), sizeof size, in))
    return std::nullopt;
  bytes.resize(size);
  return transfer_all(bytes.data(), size, in) ? std::optional(split_texts(bytes)) : std::nullopt;
}

/// Returns the answer, or nothing if the supervisor cannot be reached.
inline std::optional<Texts> ask_supervisor(MessageKind kind, const Texts &texts = {}) {
  const int programs_error = errno;
  const int link = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  std::optional<Texts> answer = converse(link, static_cast<char>(kind) + join_texts(texts));
  close(link);
  errno = programs_error;
  return answer;
}

/// Runs none of the program's handlers, nor a sanitizer's.
[[noreturn]] inline void end_refused() {
  for (;;)
    syscall(SYS_exit_group, k_status_refused);
}

[[noreturn]] inline void refuse_program(const std::string &why) {
  const std::string text = std::string(program_invocation_name) + " " + why;
  if (!ask_supervisor(MessageKind::Refusal, {text}))
    dprintf(STDERR_FILENO, "gridtest: error: %s\n", text.c_str());
  end_refused();
}

} // namespace gridtest::loader
