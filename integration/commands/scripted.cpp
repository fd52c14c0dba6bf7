// Eight tests that do as $SCRIPT says, a letter each, and count their attempts in files.
#include <gtest/gtest.h>
#include <stdio.h>
#include <stdlib.h>

namespace {

#ifdef __NVPTX__
constexpr char k_vendor[] = "nvptx";
#else
constexpr char k_vendor[] = "amdgcn";
#endif

/// Adds a byte to this test's file, and returns how many it had.
long earlier_attempts(int index) {
  char path[32];
  snprintf(path, sizeof(path), "attempts/%s.%d", k_vendor, index);
  FILE *file = fopen(path, "a");
  if (!file)
    abort();
  fseek(file, 0, SEEK_END);
  const long size = ftell(file);
  fputc('.', file);
  fclose(file);
  return size;
}

/// p passes, f fails, c crashes and s skips. k crashes once, and a digit fails that many times.
void act(int index) {
  const long earlier = earlier_attempts(index);
  const char *script = getenv("SCRIPT");
  const char letter = script ? script[index] : 'p';
  if (letter == 'c' || (letter == 'k' && earlier == 0))
    __builtin_trap();
  if (letter == 's')
    GTEST_SKIP();
  EXPECT_FALSE(letter == 'f' || (letter <= '9' && earlier < letter - '0'));
}

} // namespace

TEST(A, T0) { act(0); }
TEST(A, T1) { act(1); }
TEST(A, T2) { act(2); }
TEST(B, T3) { act(3); }
TEST(B, T4) { act(4); }
TEST(B, T5) { act(5); }
TEST(C, T6) { act(6); }
TEST(C, T7) { act(7); }
