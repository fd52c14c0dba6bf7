// Ordinary C and C++. Each expected value follows from the language's rules.
#include <cinttypes>
#include <cmath>
#include <cstdarg>
#include <gridtest/gridtest.h>

extern "C" long first_after_passing();
extern "C" int sum_of_padded_structs();
uint64_t mix_in_plain_cxx(int64_t a, uint64_t b, uint_least64_t c, size_t d) {
  return a + b + c + d;
}

namespace {

template <class T> T hidden(T value) {
  const volatile T stored = value;
  return stored;
}

TEST(Mathematics, IsCalledWhenItLeavesALoop) {
  const double angle = hidden(0.5);
  volatile double sine = 0, power = 0;
  for (int round = hidden(3); round > 0; --round) {
    sine = std::sin(angle);
    power = std::pow(angle, angle);
  }
  EXPECT_DOUBLE_EQ(sine, 0.479425538604203);
  EXPECT_DOUBLE_EQ(power, std::sqrt(0.5));
}

int *volatile sink;

TEST(Allocation, KeepsTheCallersRegisters) {
  int local = 0;
  sink = &local;
  unsigned a = 1, b = 2, c = 3, d = 4, e = 5, f = 6;
#pragma nounroll
  for (int round = 0; round < 100; ++round) {
    sink = new int(a);
    a += b, b ^= c, c += d * 3, d += e, e ^= f, f += a;
    delete sink;
  }
  EXPECT_EQ(a + b + c + d + e + f, 3793036216U);
}

TEST(Printf, ReadsNoFurtherThanThePrecision) {
  const std::vector<char> letters(8, 'x');
  EXPECT_EQ(printf("%.8s|%.*s|%.0s|%.*s\n", letters.data(), 3, letters.data(), letters.data() + 8,
                   -1, "whole"),
            20);
  char text[24];
  snprintf(text, sizeof text, "%" PRIu64, UINT64_MAX);
  EXPECT_STREQ(text, "18446744073709551615");
}

template <class Result, class A, class B> [[gnu::noinline]] Result quotient(A a, B b) {
  return Result{a} / b;
}
[[gnu::noinline]] unsigned rest(signed char a, unsigned char b) { return a % unsigned{b}; }
[[gnu::noinline]] unsigned part(short a, unsigned short b) { return a / unsigned{b}; }

TEST(Division, OfTheLeastNarrowNumberByMinusOne, .threads = 2) {
  const auto least = [](auto type) { return hidden(std::numeric_limits<decltype(type)>::min()); };
  EXPECT_EQ(quotient<int>(least(int8_t{}), hidden<int8_t>(-1)), 128);
  EXPECT_EQ(quotient<int>(least(int16_t{}), hidden<int16_t>(-1)), 32768);
  EXPECT_EQ(quotient<int64_t>(least(int16_t{}), hidden<int8_t>(-1)), 32768);
  EXPECT_EQ(quotient<int64_t>(least(int32_t{}), hidden<int32_t>(-1)), 2147483648);
  EXPECT_EQ(quotient<int>(hidden<int16_t>(-100), hidden<int16_t>(7)), -14);
}

TEST(Division, OfANegativeNarrowNumberAsUnsigned) {
  EXPECT_EQ(rest(hidden(-13), hidden(61)), (0x100000000 - 13) % 61);
  EXPECT_EQ(part(hidden(-13), hidden(61)), (0x100000000 - 13) / 61);
}

TEST(Division, OfNumbersThatJustFitAFloat, .threads = 64) {
  for (unsigned divisor = 1; divisor < 200; ++divisor) {
    const unsigned a = hidden(~gridtest::thread_index()) & 0xffffff, b = hidden(divisor) & 0xffffff;
    const int negative = static_cast<int>(hidden(0x800000 + gridtest::thread_index()) << 8) >> 8;
    ASSERT_LT(a - a / b * b, b);
    ASSERT_LE(negative % static_cast<uint8_t>(b), 0);
  }
}

TEST(ByteSwap, KeepsEveryByte) {
  EXPECT_EQ(__builtin_bswap64(hidden(0x0123456789abcdef)), 0xefcdab8967452301);
  EXPECT_EQ(__builtin_bswap32(hidden(0x01234567)), 0x67452301U);
  EXPECT_EQ(__builtin_bswap16(hidden(0x0123)), 0x2301);
}

[[gnu::noinline]] int interpret(const char *program) {
  static void *const k_steps[] = {&&stop, &&add, &&twice};
  int value = 0;
  goto *k_steps[*program++ - '0'];
add:
  value += 1;
  goto *k_steps[*program++ - '0'];
twice:
  value *= 2;
  goto *k_steps[*program++ - '0'];
stop:
  return value;
}

TEST(ComputedGoto, ReachesEachLabel, .threads = 3) {
  const char *const programs[] = {"0", "112210", "1212120"};
  const int values[] = {0, 9, 14};
  EXPECT_EQ(interpret(programs[gridtest::thread_index()]), values[gridtest::thread_index()]);
}

// Clang refuses variable-length arrays for NVPTX.
template <int k_kept> [[gnu::noinline]] int locals_damaged_by_arrays([[maybe_unused]] int count) {
  volatile int kept[k_kept];
  for (volatile int &element : kept)
    element = 7;
#ifdef __AMDGPU__
#pragma clang diagnostic ignored "-Wvla-cxx-extension"
  for (int round = hidden(2) + count % 2; round > 0; --round) {
    volatile int passing[count];
    for (int index = 0; index < count; ++index)
      passing[index] = 1000;
  }
#endif
  int wrong = 0;
  for (const volatile int &element : kept)
    wrong += element != 7;
  return wrong;
}

TEST(VariableLengthArray, LeavesOtherLocalsAlone, .threads = 3) {
  const int count = 14 + gridtest::thread_index();
  EXPECT_EQ(locals_damaged_by_arrays<16>(count) + locals_damaged_by_arrays<20>(count) +
                locals_damaged_by_arrays<24>(count) + locals_damaged_by_arrays<28>(count),
            0);
}

template <class Struct> [[gnu::noinline]] int around(int first, ...) { // NOLINT(cert-dcl50-cpp)
  va_list list;
  va_start(list, first);
  const int before = va_arg(list, int);
  const Struct middle = va_arg(list, Struct);
  const int after = va_arg(list, int);
  va_end(list);
  return 1000 * before + 100 * middle.a + 10 * middle.b + after;
}

TEST(Arguments, StructsKeepTheirPaddingAmongVariadicOnes) {
  struct AtEnd {
    double a;
    char b;
  };
  struct Within {
    char a;
    long b;
  };
  struct alignas(16) Aligned {
    int a, b;
  };
  EXPECT_EQ(around<AtEnd>(0, 1, AtEnd{2, 3}, 4, 9), 1234);
  EXPECT_EQ(around<Within>(0, 1, Within{2, 3}, 4, 9), 1234);
  EXPECT_EQ(around<Aligned>(0, 1, Aligned{2, 3}, 4, 9), 1234);
  EXPECT_EQ(sum_of_padded_structs(), 1166);
}

TEST(Arguments, AreCopiedInC) { EXPECT_EQ(first_after_passing(), 1); }

int argument_count;
const char *program_name;
bool has_environment;
const bool has_path = getenv("PATH") != nullptr;
[[gnu::constructor]] void take_count(int count) { argument_count = count; }
[[gnu::constructor]] void take_all(int /*count*/, char **words, char **variables) {
  program_name = words[0];
  has_environment = variables != nullptr;
}

TEST(Arguments, ReachConstructors) {
  EXPECT_GE(argument_count, 1);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "values", program_name);
  EXPECT_TRUE(has_environment);
  EXPECT_EQ(has_path, getenv("PATH") != nullptr);
}

struct CurrentTest : testing::Test {
  static const testing::TestInfo *get() {
    return testing::UnitTest::GetInstance()->current_test_info();
  }
  static void SetUpTestSuite() { EXPECT_EQ(get(), nullptr); }
  static void TearDownTestSuite() { EXPECT_EQ(get(), nullptr); }
};
TEST_F(CurrentTest, IsKnownOnlyWithinIt) { EXPECT_STREQ(get()->name(), "IsKnownOnlyWithinIt"); }

} // namespace
