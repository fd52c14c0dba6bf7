// Ends the program from inside a kernel, which only the host can do.
#pragma once

#include "startup/rpc/port.h"

namespace gridtest::startup {

/// Many threads may want to end the program in the same way at once. The first one speaks for all.
class ProgramExit {
public:
  /// The others wait until the host has been told, so that nothing overtakes the first one's words.
  /// The same thread may come again from inside `last_words`.
  template <class LastWords>
  [[noreturn]] void end(Opcode opcode, int status, LastWords last_words) {
    const uint64_t self = thread_in_grid() + 1;
    uint64_t first = 0;
    __scoped_atomic_compare_exchange_n(&speaker_, &first, self, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
    if (first == 0 || first == self) {
      last_words();
      tell_host(opcode, status);
      store_relaxed(told_, 1U);
    }
    rejoin_lockstep();
    while (!load_relaxed(told_))
      pause();
    __gpu_exit();
  }

private:
  static void tell_host(Opcode opcode, int status) {
    Port port({uint64_t{1} << __gpu_lane_id()}, opcode);
    port.send();
    port.receive();
    port.send(static_cast<uint32_t>(status));
  }

  uint64_t speaker_ = 0;
  uint32_t told_ = 0;
};

/// Prints a line on stderr and aborts.
[[noreturn]] [[gnu::format(printf, 1, 2)]] void fatal(const char *format, ...);

} // namespace gridtest::startup
