// Inline assembly: as host code writes it, at file scope, and for flags that the hardware sets.
#include <gridtest/gridtest.h>

#ifdef __NVPTX__
asm(".global .b32 answer_in_assembly = 42;");
#endif

namespace {

TEST(Assembly, BarriersForAHostKeepTheirValues, .threads = 3) {
  const int id = gridtest::thread_index();
  int word = id;
  double real = id;
  char byte = id;
  int *pointer = &word;
  struct {
    long parts[3];
  } large{{1, 2, id}};
  asm volatile("" : "+m"(word), "+m"(large));
  asm volatile("" : "+r"(word), "+r"(real), "+r"(byte), "+r"(pointer));
  asm volatile("" : "+r,m"(real) : : "memory");
  asm volatile("" : "+m,r"(word) : : "memory");
  asm volatile("" : : "r,m"(word), "r,m"(pointer) : "memory");
  asm volatile("# no instruction" : "+g"(word) : "g"(&large));
  int copy = 0;
  asm("" : "=r"(copy) : "0"(word));
  EXPECT_EQ(std::tuple(*pointer, real, byte, large.parts[2], copy), std::tuple(id, id, id, id, id));
}

#ifdef __NVPTX__
TEST(Assembly, AtFileScopeIsLoaded) {
  int value = 0;
  asm volatile("ld.global.u32 %0, [answer_in_assembly];" : "=r"(value));
  EXPECT_EQ(value, 42);
}

TEST(Assembly, CarryIsClearAfterABorrow) {
  const auto mixed = [](unsigned a, unsigned b) {
    unsigned scrap = 0, carry = 0, difference = 0;
    asm volatile(
        "sub.cc.u32 %0, %3, %4;\naddc.u32 %1, 0, 0;\nadd.cc.u32 %0, %3, %4;\nsubc.u32 %2, 9, 0;"
        : "=&r"(scrap), "=&r"(carry), "=&r"(difference)
        : "r"(a), "r"(b));
    return std::pair(carry, difference);
  };
  EXPECT_EQ(mixed(1, 2), std::pair(0U, 8U));
  EXPECT_EQ(mixed(~0U, 2), std::pair(1U, 9U));
}
#else
TEST(Assembly, TakesScalarRegisters) {
  int value = 0;
  asm volatile("s_mov_b32 %0, 42" : "=r"(value));
  EXPECT_EQ(value, 42);
}

TEST(Assembly, DivisionScaleFlagsAZero) {
  const auto flag = [](float top, float bottom) {
    bool is_set = false;
    __builtin_amdgcn_div_scalef(top, bottom, true, &is_set);
    return is_set;
  };
  const volatile float zero = 0, one = 1;
  EXPECT_TRUE(flag(one, zero));
  EXPECT_TRUE(flag(zero, one));
  EXPECT_FALSE(flag(one, one));
}
#endif

} // namespace
