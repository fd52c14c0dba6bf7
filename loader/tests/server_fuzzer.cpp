// Plays a device that writes anything at any time. It is kept from files and the standard input.
#include "loader/tests/fake_device.h"

#include <fuzzer/FuzzedDataProvider.h>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  using namespace gridtest;
  FuzzedDataProvider input(data, size);
  loader::FakeDevice device;
  device.services.allow_files = false;
  while (input.remaining_bytes() > 0 && !device.server.ending()) {
    auto step = input.ConsumeIntegral<uint8_t>();
    uint32_t port = step & 1;
    protocol::Slot &slot = device.slot(port, step >> 1 & 1);
    auto number = [&] { return input.ConsumeIntegral<uint8_t>(); };
    if (step < 48) {
      auto first = step < 44 ? protocol::Opcode::Nothing : protocol::Opcode::Message;
      device.header(port) = {number() % 4U, static_cast<uint32_t>(first) + number() % 32, number()};
    } else if (step < 96) {
      slot.words[0] = number();
      input.ConsumeData(&slot.words[1], std::min<size_t>(slot.words[0], 56));
    } else if (step < 128) {
      input.ConsumeData(&slot, number() % (sizeof slot + 1));
    } else if (step < 252) {
      device.flip(port);
      device.printed.clear();
    } else {
      input.ConsumeData(&device.block[number() % device.block.size()], 8);
    }
  }
  device.server.drain(true);
  return 0;
}
