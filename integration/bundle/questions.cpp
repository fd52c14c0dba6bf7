// Experiments for the script `questions`. Many fail on purpose, or have no one right result.
#include <gridtest/gridtest.h>

namespace {

volatile int input = 1;

[[gnu::noinline]] int descend(int depth) {
  volatile int frame[64];
  frame[depth % 64] = depth;
  return depth == 0 ? 0 : descend(depth - 1) + (frame[depth % 64] == depth ? 1 : 0);
}

[[gnu::noinline]] float hungry() {
  float kept[100], sum = 0;
#pragma unroll
  for (float &value : kept)
    value = static_cast<float>(input);
#pragma unroll
  for (const float value : kept)
    sum = sum * static_cast<float>(input) + value;
  return sum;
}

float (*volatile indirect)() = hungry;

int repeats() {
  const char *text = getenv("REPEATS");
  return text ? static_cast<int>(strtol(text, nullptr, 10)) : 1;
}

TEST(Ask, Trap) { __builtin_trap(); }

TEST(Ask, Undefined) {
  if (input == 1)
    __builtin_unreachable();
}

TEST(Ask, Flag) {
  unsigned flag = 0;
#ifdef __NVPTX__
  unsigned difference = 0;
  asm volatile("sub.cc.u32 %0, %2, 2;\naddc.u32 %1, 0, 0;"
               : "=r"(difference), "=r"(flag)
               : "r"(input));
#else
  bool is_set = false;
  __builtin_amdgcn_div_scalef(1, static_cast<float>(input - 1), true, &is_set);
  flag = is_set ? 1 : 0;
#endif
  printf("the flag is %u\n", flag);
}

TEST(Ask, Overflow) { EXPECT_EQ(descend(input * 500), 500); }

TEST(Ask, Hang) {
  while (input == 1) {
  }
}

TEST(Ask, Works) { EXPECT_EQ(input, 1); }

TEST(Ask, LargeBlock, .threads = 1024) { EXPECT_EQ(indirect(), 100); }

TEST(Ask, TallGrid, .blocks = {1, 70000}, .threads = {1, 2}) {}

TEST(Ask, HostCalls) {
  for (int left = repeats(); left > 0; --left)
    fflush(stdout);
}

TEST(Ask, Launches) {
  static int count;
  for (int left = repeats(); left > 0; --left)
    gridtest::launch({.threads = 32}, [] { __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED); });
  EXPECT_EQ(count, repeats() * 32);
}

TEST(Ask, LaunchWithStack) {
  gridtest::launch({.blocks = 2048, .threads = 64}, [] { EXPECT_EQ(descend(input), 1); });
}

#ifdef __NVPTX__
TEST(Ask, StackAtomic) {
  unsigned local = 1, old = 0;
  asm volatile("atom.add.u32 %0, [%1], 2;" : "=r"(old) : "l"(&local) : "memory");
  EXPECT_EQ(old + local, 4U);
}
#else
int *volatile nowhere = reinterpret_cast<int *>(0x12345000);
TEST(Ask, StrayStore) { *nowhere = 1; }
#endif

// A sweep makes fifteen tests of one kernel.
constexpr auto k_fifteen = gridtest::sweep(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
#define THIRTY(suite, name, body)                                                                  \
  TEST(suite, name##A, .threads = k_fifteen) { body; }                                             \
  TEST(suite, name##B, .threads = k_fifteen) { body; }

THIRTY(Plain, First, EXPECT_EQ(input, 1))
THIRTY(Plain, Second, EXPECT_EQ(input, 1))
THIRTY(Recursive, First, EXPECT_EQ(descend(input), 1))
THIRTY(Recursive, Second, EXPECT_EQ(descend(input), 1))

} // namespace
