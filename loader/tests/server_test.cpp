// Speaks LLVM's conversations to the server from one lane, and breaks them.
#include "loader/tests/fake_device.h"

#include <gtest/gtest.h>

#include <cstring>

namespace gridtest::loader {
namespace {

using protocol::Opcode;
using protocol::Slot;

class Server : public testing::Test {
protected:
  static constexpr uint32_t k_lane = 5;

  void begin(Opcode opcode) {
    device.header(port) = {uint64_t{1} << k_lane, static_cast<uint32_t>(opcode), 0};
    received = false;
  }
  void send(Slot slot) {
    device.slot(port, k_lane) = slot;
    device.flip(port);
    received = false;
  }
  Slot receive() {
    if (std::exchange(received, true))
      device.flip(port);
    EXPECT_EQ(device.host_word(port), device.device_word(port)) << "the host has not replied";
    return device.slot(port, k_lane);
  }
  void send_stream(const std::string &text) {
    uint64_t size = text.size();
    std::string bytes = std::string(reinterpret_cast<char *>(&size), 8) + text;
    for (size_t offset = 0; offset < bytes.size(); offset += sizeof(Slot)) {
      Slot slot{};
      bytes.copy(reinterpret_cast<char *>(&slot), sizeof slot, offset);
      send(slot);
    }
  }
  std::string receive_stream() {
    Slot slot = receive();
    uint64_t size = slot.words[0];
    std::string bytes(reinterpret_cast<char *>(&slot) + 8, 56);
    while (bytes.size() < size) {
      slot = receive();
      bytes.append(reinterpret_cast<char *>(&slot), sizeof slot);
    }
    return bytes.substr(0, size);
  }
  int64_t call(Opcode opcode, Slot slot) {
    begin(opcode);
    send(slot);
    return receive().words[0];
  }
  uint64_t open(const std::string &path, const char *mode) {
    begin(Opcode::Open);
    send_stream(path + '\0');
    Slot slot{};
    std::memcpy(&slot, mode, std::strlen(mode) + 1);
    send(slot);
    return receive().words[0];
  }
  std::string ending() const { return device.server.ending().value_or(Outcome{}).detail; }

  FakeDevice device;
  uint32_t port = 0;
  bool received = false;
};

TEST_F(Server, WritesStreamsOfEveryLength) {
  for (size_t size = 0; size < 200; ++size) {
    std::string text;
    while (text.size() < size)
      text += static_cast<char>(text.size());
    begin(Opcode::WriteStdout);
    send_stream(text);
    EXPECT_EQ(receive().words[0], size);
    EXPECT_EQ(std::exchange(device.printed, {}), text);
  }
}

TEST_F(Server, AnswersTheTestCallsOfEachRelease) {
  for (const uint32_t first : {0x63008000, 0x8001}) {
    EXPECT_EQ(call(Opcode{first}, {{41}}), 42);
    for (const bool speaks_last : {false, true}) {
      begin(Opcode{first + 1});
      send({{speaks_last}});
      send({{10}});
      EXPECT_EQ(receive().words[0], 11U);
      send({{20}});
      EXPECT_EQ(receive().words[0], 21U);
      send({{30}});
      send({{40}});
      EXPECT_EQ(receive().words[0], 41U);
      EXPECT_EQ(receive().words[0], 42U);
      if (speaks_last)
        send({{50}});
      else
        EXPECT_EQ(receive().words[0], 43U);
    }
    const std::string text(150, 'x');
    begin(Opcode{first + 2});
    send_stream(text);
    EXPECT_EQ(receive_stream(), text);
  }
  device.server.drain(true);
  EXPECT_EQ(ending(), "");
}

TEST_F(Server, TellsOnceThatTheHeapIsFull) {
  EXPECT_NE(call(Opcode::Malloc, {{4096}}), 0);
  EXPECT_EQ(device.printed, "");
  EXPECT_EQ(call(Opcode::Malloc, {{16}}), 0);
  EXPECT_NE(std::exchange(device.printed, {}).find("--heap-size"), std::string::npos);
  EXPECT_EQ(call(Opcode::Malloc, {{16}}), 0);
  EXPECT_EQ(device.printed, "");
}

TEST_F(Server, AsksForTheLastStringFirst) {
  begin(Opcode::PrintfStdout);
  send_stream(std::string("%s %d %s") + '\0');
  EXPECT_EQ(receive().words[0], 24U);
  uint64_t arguments[] = {0x100, 42, 0x200};
  send_stream({reinterpret_cast<char *>(arguments), sizeof arguments});
  EXPECT_EQ(receive().words[1], 0x200U);
  send_stream(std::string("b") + '\0');
  EXPECT_EQ(receive().words[1], 0x100U);
  send_stream(std::string("a") + '\0');
  Slot last = receive();
  EXPECT_EQ(last.words[0], 6U);
  EXPECT_EQ(last.words[1], 0U);
  EXPECT_EQ(device.printed, "a 42 b");
}

TEST_F(Server, ServesAFile) {
  std::string path = testing::TempDir() + "server_test." + std::to_string(getpid());
  std::string line = std::string(100, 'x') + "\n";
  uint64_t file = open(path, "w+");
  ASSERT_NE(file, 0U);
  begin(Opcode::Write);
  send({{file}});
  send_stream(line + "rest");
  EXPECT_EQ(receive().words[0], 105U);
  EXPECT_EQ(call(Opcode::Tell, {{file}}), 105);
  EXPECT_EQ(call(Opcode::Seek, {{file, 0, SEEK_SET}}), 0);
  begin(Opcode::ReadLine);
  send({{500, file}});
  EXPECT_EQ(receive_stream(), line + '\0');
  EXPECT_EQ(call(Opcode::Unget, {{'>', file}}), '>');
  begin(Opcode::Read);
  send({{500, file}});
  EXPECT_EQ(receive_stream(), ">rest");
  EXPECT_EQ(receive().words[0], 5U);
  EXPECT_NE(call(Opcode::Eof, {{file}}), 0);
  EXPECT_EQ(call(Opcode::Close, {{file}}), 0);

  begin(Opcode::Rename);
  send_stream(path + '\0');
  send_stream(path + ".new" + '\0');
  EXPECT_EQ(receive().words[0], 0U);
  EXPECT_EQ(open(path, "r"), 0U);
  EXPECT_EQ(open(path + ".new", "r,ccs=UTF-8"), 0U);
  begin(Opcode::Remove);
  send_stream(path + ".new" + '\0');
  EXPECT_EQ(receive().words[0], 0U);

  begin(Opcode::Close);
  send({{file}});
  EXPECT_EQ(ending(), "made a bad host call: file handle 0x4 is not open");
}

TEST_F(Server, AllocatesFromItsArena) {
  int64_t first = call(Opcode::Malloc, {{2048}});
  EXPECT_EQ(first, 1 << 20);
  EXPECT_EQ(call(Opcode::Malloc, {{2048}}), first + 2048);
  EXPECT_EQ(call(Opcode::Malloc, {{1}}), 0);
  call(Opcode::Free, {{uint64_t(first)}});
  EXPECT_EQ(call(Opcode::Malloc, {{1}}), first);
  begin(Opcode::Free);
  send({{12345}});
  EXPECT_EQ(ending(), "made a bad host call: a free of memory that the host has not allocated");
}

TEST_F(Server, TakesTheStatusOfExit) {
  call(Opcode::Exit, {});
  send({{0xffffffff00000003}});
  EXPECT_EQ(device.server.ending()->ending, Ending::Exited);
  EXPECT_EQ(device.server.ending()->status, 3);
}

TEST_F(Server, IsNotHeldUpByAnUnfinishedCall) {
  begin(Opcode::WriteStdout);
  send({{1000}});
  port = 1;
  begin(Opcode::WriteStdoutLine);
  send_stream("other");
  EXPECT_EQ(device.printed, "other\n");
  device.server.drain(true);
  EXPECT_EQ(ending(), "ended in the middle of a host call");
}

TEST_F(Server, ServesWhatWasPostedLast) {
  begin(Opcode::WriteStdout);
  device.slot(0, k_lane) = {{1, 'z'}};
  device.device_word(0) = 1;
  device.server.drain(false);
  EXPECT_EQ(device.printed, "z");
}

TEST(BadCall, IsNamed) {
  auto answer = [](uint64_t mask, Opcode opcode, Slot slot) {
    FakeDevice device;
    device.header(0) = {mask, static_cast<uint32_t>(opcode), 0};
    device.slot(0, 0) = slot;
    device.flip(0);
    llvm::StringRef detail = device.server.ending()->detail;
    return detail.split(": ").second.str();
  };
  EXPECT_EQ(answer(1, Opcode{7}, {}), "opcode 0x7 is not known");
  EXPECT_EQ(answer(uint64_t{1} << 40, Opcode::Nothing, {}), "its lane mask is 0x10000000000");
  EXPECT_EQ(answer(1, Opcode::System, {}), "'system', which Gridtest refuses");
  EXPECT_EQ(answer(1, Opcode::HostCall, {}), "'rpc_host_call', which Gridtest refuses");
  EXPECT_EQ(answer(1, Opcode::Message, {{1048577}}),
            "a stream of 1048577 bytes, over the limit of 1 MiB");
  EXPECT_EQ(answer(1, Opcode::Read, {{1048577, 1}}),
            "a read of 1048577 bytes, over the limit of 1 MiB");
}

TEST(BadCall, IncludesAWriteToEitherWord) {
  for (auto word : {&FakeDevice::host_word, &FakeDevice::device_word}) {
    FakeDevice device;
    (device.*word)(1) = 2;
    device.server.poll();
    EXPECT_EQ(device.server.ending().value_or(Outcome{}).detail,
              "overwrote the mailbox for host calls");
  }
}

} // namespace
} // namespace gridtest::loader
