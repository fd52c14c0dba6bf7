// Many small tests. The environment tells the one with a given number what to do.
#include <gridtest/gridtest.h>

// They are read once, so that a test itself has no indirect call and no loop.
namespace {

int number_in(const char *variable) {
  const char *text = getenv(variable);
  return text ? static_cast<int>(strtol(text, nullptr, 10)) : -1;
}

const int k_trap = number_in("TRAP"), k_stray = number_in("STRAY"), k_hang = number_in("HANG");
const int k_fail = number_in("FAIL"), k_print = number_in("PRINT"), k_errno = number_in("ERRNO");
const int k_stray_if_all_ran = number_in("STRAY_IF_ALL_RAN");
volatile bool forever = true;
int *volatile nowhere = reinterpret_cast<int *>(0x12345000);
int tests_run;

[[gnu::noinline]] void obey(int number) {
  if (gridtest::thread_index() != 0)
    return;
  EXPECT_NE(number, k_fail);
  if (k_errno >= 0)
    EXPECT_EQ(std::exchange(errno, number == k_errno ? 1 : 0), 0);
  if (k_print >= 0 && number % k_print == 0)
    puts(number % 2 ? "odd" : "even");
  if (number == k_trap)
    __builtin_trap();
  while (number == k_hang && forever) {
  }
  if (number == k_stray || (number == k_stray_if_all_ran && tests_run == number))
    *nowhere = 1;
  ++tests_run;
}

} // namespace

#define TEN(suite, tens, ...)                                                                      \
  TEST(suite, T##tens##0, __VA_ARGS__) { obey((tens) * 10); }                                      \
  TEST(suite, T##tens##1, __VA_ARGS__) { obey((tens) * 10 + 1); }                                  \
  TEST(suite, T##tens##2, __VA_ARGS__) { obey((tens) * 10 + 2); }                                  \
  TEST(suite, T##tens##3, __VA_ARGS__) { obey((tens) * 10 + 3); }                                  \
  TEST(suite, T##tens##4, __VA_ARGS__) { obey((tens) * 10 + 4); }                                  \
  TEST(suite, T##tens##5, __VA_ARGS__) { obey((tens) * 10 + 5); }                                  \
  TEST(suite, T##tens##6, __VA_ARGS__) { obey((tens) * 10 + 6); }                                  \
  TEST(suite, T##tens##7, __VA_ARGS__) { obey((tens) * 10 + 7); }                                  \
  TEST(suite, T##tens##8, __VA_ARGS__) { obey((tens) * 10 + 8); }                                  \
  TEST(suite, T##tens##9, __VA_ARGS__) { obey((tens) * 10 + 9); }

TEN(Wide, 0, .threads = 1024)
TEN(One, 1)
TEN(One, 2)
TEN(Grid, 3, .blocks = 2, .threads = 64)
