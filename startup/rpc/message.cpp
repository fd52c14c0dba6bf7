// The test library's channel to the loader.
#include "startup/rpc/port.h"

#include <gridtest/device.h>

using namespace gridtest::startup;

[[gnu::noinline]] void __gridtest_send_message(const void *data, size_t size) {
  Port port(Lanes::active(), Opcode::Message);
  port.send_stream(data, size);
  port.receive();
}

extern "C" [[gnu::noinline]] size_t __gridtest_ask_for_launch(const void *request, size_t size,
                                                              char *refusal, size_t capacity) {
  Port port(Lanes::active(), Opcode::Launch);
  port.send_stream(request, size);
  return port.receive_stream(refusal, capacity);
}
