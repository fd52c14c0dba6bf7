#include "loader/supervisor/lines.h"

#include <gtest/gtest.h>

namespace gridtest::loader {
namespace {

class Lines : public testing::Test {
protected:
  void add(uint64_t thread, llvm::StringRef text, bool flush = false,
           OutputStream stream = OutputStream::Out) {
    assembler.add(stream, thread, text, flush,
                  [&](OutputStream, llvm::StringRef lines) { printed += lines; });
  }

  LineAssembler assembler;
  std::string printed;
};

TEST_F(Lines, StayWholeWhenThreadsInterleave) {
  add(1, "one ");
  add(2, "two ");
  add(1, "error", false, OutputStream::Error);
  add(2, "b\nrest");
  add(1, "a\n");
  EXPECT_EQ(printed, "two b\none a\n");
  assembler.finish([&](OutputStream, llvm::StringRef lines) { printed += "|" + lines.str(); });
  EXPECT_EQ(printed, "two b\none a\n|rest|error");
}

TEST_F(Lines, FlushGivesUpOnlyThatThreads) {
  add(1, "prompt> ");
  add(2, "other");
  add(1, "", true);
  EXPECT_EQ(printed, "prompt> ");
}

TEST_F(Lines, OfAnUnknownThreadAreNotHeld) {
  add(0, "part");
  EXPECT_EQ(printed, "part");
}

TEST_F(Lines, AreNotHeldPastTheLimit) {
  add(1, std::string(LineAssembler::k_max_pending / 2, 'x'));
  EXPECT_EQ(printed.size(), 0U);
  add(2, std::string(LineAssembler::k_max_pending / 2, 'y'));
  EXPECT_EQ(printed.size(), LineAssembler::k_max_pending);
}

} // namespace
} // namespace gridtest::loader
