// Tests that pass, unless the environment asks for trouble.
#include <gridtest/protocol/rpc.h>

#include <gtest/gtest.h>
#include <stdio.h>
#include <stdlib.h>

extern "C" gridtest::protocol::RpcClient __llvm_rpc_client;

TEST(Suite, First, .threads = 2) { puts("first ran"); }

TEST(Suite, Trouble) {
  EXPECT_FALSE(getenv("FAIL")) << "<&\x01\xff]]>\x1b[2J";
  if (const char *mark = getenv("FAIL_ONCE"))
    EXPECT_FALSE(!fopen(mark, "r") && fopen(mark, "w"));
  if (getenv("SCRIBBLE"))
    *reinterpret_cast<volatile uint32_t *>(__llvm_rpc_client.device_words) = 7;
  if (getenv("HANG")) {
    puts("hanging");
    for (volatile bool forever = true; forever;) {
    }
  }
}

TEST(Suite, Skipped) { GTEST_SKIP(); }

TEST(Suite, Last) {
  static int runs;
  puts("last ran");
  EXPECT_FALSE(getenv("FAIL_AGAIN") && ++runs > 1);
}

namespace {

/// Fails only in a run that finds the mark there from its start.
struct FailsLater {
  bool marked = getenv("FAIL_LATER") && fopen(getenv("FAIL_ONCE"), "r");
  ~FailsLater() { EXPECT_FALSE(marked); }
} fails_later;

} // namespace
