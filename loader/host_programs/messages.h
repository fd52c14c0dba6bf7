// What Gridtest's libraries inside a host program say to its supervisor. Both sides are of one
// release, so it has no version.
//
// Each message has a connection of its own, and its sender waits for the answer. So a program may
// fork, close its descriptors or die at any moment, and the supervisor has still heard all that
// came before, in order. A message is a kind and some texts, each ended by a NUL, after the length
// that a `Channel` expects. An answer is texts alone.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <sys/socket.h>
#include <sys/un.h>
#include <vector>

namespace gridtest::loader {

/// Holds the name of the supervisor's socket, in the abstract namespace.
inline constexpr char k_supervisor_variable[] = "GRIDTEST_SUPERVISOR";

/// What GoogleTest is told to stream its events to. The agent takes them before any socket does.
inline constexpr char k_event_host[] = "gridtest.invalid";

enum class MessageKind : char {
  /// A simulator has been loaded: "cuda" or "hsa", then the process's files. The answer has the
  /// fields of `Attached`, or none if the process must end.
  Attach = 'A',
  Refusal = 'R',   ///< Why the process is about to end with status 125.
  Finding = 'F',   ///< Its kind, line, file and text.
  Watch = 'W',     ///< Answered only when the supervisor wants to know where threads are.
  Sampled = 'S',   ///< Those positions have been sent.
  Exiting = 'X',   ///< The answer has a field if leaks are to be reported.
  TestEvent = 'T', ///< A line of GoogleTest's stream, and the device's error if it has one.
};

/// The fields of the answer to `Attach`. One that is empty is off.
enum class Attached : uint8_t {
  Processor,
  Check,
  Suppressions,
  Counts,
  ScheduleSeed,
  IsChecked,
  IsWatched,
  Count
};

using Texts = std::vector<std::string>;

inline std::string join_texts(const Texts &texts) {
  std::string bytes;
  for (const std::string &text : texts)
    bytes.append(text, 0, text.find('\0')).push_back('\0');
  return bytes;
}

inline Texts split_texts(std::string_view bytes) {
  Texts texts;
  for (size_t end = 0; (end = bytes.find('\0')) != bytes.npos; bytes.remove_prefix(end + 1))
    texts.emplace_back(bytes.data(), end);
  return texts;
}

struct SocketAddress {
  sockaddr_un address{.sun_family = AF_UNIX};
  socklen_t size;

  explicit SocketAddress(std::string_view name)
      : size(offsetof(sockaddr_un, sun_path) + 1 +
             name.copy(address.sun_path + 1, sizeof address.sun_path - 1)) {}
  const sockaddr *get() const { return reinterpret_cast<const sockaddr *>(&address); }
};

} // namespace gridtest::loader
