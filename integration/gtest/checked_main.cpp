// A program with checks and no tests. With an argument, one thread fails an EXPECT or an ASSERT.
#include <gridtest/gridtest.h>

int main(int argc, char **argv) {
  const char mode = argc > 1 && gridtest::thread_index() == 70 ? argv[1][0] : ' ';
  EXPECT_NE(mode, 'e');
  ASSERT_NE(mode, 'a') << "leaves main";
  return 0;
}
