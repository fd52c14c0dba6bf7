// Each kind of undefined behaviour that -fsanitize=undefined finds, with a twin that is clean. A
// comment "FAILS: TEXT" stands above the line that must be blamed.
#include <gridtest/gridtest.h>

#include <climits>

namespace {

template <class T> T hidden(T value) {
  volatile T kept = value;
  return kept;
}

enum Colour { k_red, k_green };

[[gnu::noinline, gnu::nonnull]] int is_given(const int *pointer) {
  return hidden(pointer) != nullptr;
}

[[gnu::noinline, gnu::returns_nonnull]] int *passed_on(int *pointer) {
  // FAILS in NullResult: a function that must not return null does
  return pointer;
}

#pragma clang diagnostic ignored "-Wreturn-type"
// FAILS in MissingReturn: a function ends without returning its value
[[gnu::noinline]] int sign_of(int value) {
  if (value != 0)
    return value > 0 ? 1 : -1;
}

alignas(16) char bytes[32];

} // namespace

#define KIND(name, ...)                                                                            \
  template <bool k_clean> static void name();                                                      \
  TEST(Undefined, name __VA_OPT__(, ) __VA_ARGS__) { ::name<false>(); }                            \
  TEST(Clean, name __VA_OPT__(, ) __VA_ARGS__) { ::name<true>(); }                                 \
  template <bool k_clean> static void name()

// NOLINTBEGIN: each of these is a mistake on purpose.
KIND(Addition) {
  // FAILS: Undefined behaviour: 2147483647 + 1 overflows 'int'.
  hidden(hidden(INT_MAX - k_clean) + 1);
}

KIND(Subtraction) {
  // FAILS: -9223372036854775808 - 1 overflows 'long long'
  hidden(hidden(LLONG_MIN + k_clean) - 1);
}

KIND(WideProduct) {
  // FAILS: 1267650600228229401496703205376 * -1099511627776 overflows '__int128'
  hidden(hidden(__int128{1} << (k_clean ? 80 : 100)) * -(__int128{1} << 40));
}

KIND(Negation) {
  // FAILS: the negation of -2147483648 overflows 'int'
  hidden(-hidden(INT_MIN + k_clean));
}

KIND(DivisionByZero) {
  // FAILS: the division of 7 by 0 has no result in 'int'
  hidden(7 / hidden(int{k_clean}));
}

KIND(RemainderOfTheLeast) {
  // FAILS: the division of -2147483648 by -1 has no result in 'int'
  hidden(hidden(INT_MIN) % hidden(k_clean ? 1 : -1));
}

KIND(ShiftTooFar) {
  // FAILS: the shift of 1 by 32 is out of range for 'unsigned int'
  hidden(1U << hidden(32 - k_clean));
}

KIND(ShiftBackwards) {
  // FAILS: the shift of 8 by -1 is out of range for 'int'
  hidden(8 >> hidden(k_clean - 1));
}

KIND(Index) {
  int values[4] = {};
  // FAILS: the index 4 is out of bounds for 'int[4]'
  hidden(values[hidden(4 - k_clean)]);
}

KIND(FloatToInteger) {
  // FAILS: 3e+09 is outside the range of 'int'
  hidden(static_cast<int>(hidden(k_clean ? 2e9F : 3e9F)));
}

KIND(DoubleToUnsigned) {
  // FAILS: -1.5 is outside the range of 'unsigned char'
  hidden(static_cast<unsigned char>(hidden(k_clean ? -0.5 : -1.5)));
}

KIND(Bool) {
  bytes[0] = k_clean ? 1 : 2;
  // FAILS: 2 is no value of 'bool'
  hidden(*reinterpret_cast<bool *>(hidden(&bytes[0])));
}

KIND(Enumeration) {
  int number = k_clean ? 1 : 9;
  // FAILS: 9 is no value of 'Colour'
  hidden<int>(*reinterpret_cast<Colour *>(hidden(&number)));
}

KIND(Misaligned) {
  // FAILS: is misaligned for 'int', which needs 4 bytes
  hidden(*reinterpret_cast<int *>(hidden(&bytes[k_clean ? 4 : 2])));
}

KIND(Null) {
  int value = 0;
  // FAILS: a null pointer is used as 'int'
  *hidden(k_clean ? &value : nullptr) = 1;
}

KIND(PointerThatWraps) {
  // FAILS: pointer arithmetic on
  hidden(hidden(&bytes[0]) + hidden(k_clean ? size_t{4} : ~size_t{0}));
}

KIND(NullArgument) {
  int value = 0;
  // FAILS: an argument that must not be null is null
  is_given(hidden(k_clean ? &value : nullptr));
}

KIND(NullResult) {
  int value = 0;
  hidden(passed_on(hidden(k_clean ? &value : nullptr)));
}

KIND(LeadingZerosOfZero) {
  // FAILS: a builtin is given an argument that it does not take
  hidden(__builtin_clz(hidden(unsigned{k_clean})));
}

KIND(AssumedAlignment) {
  // FAILS: lacks the alignment that is assumed of it
  hidden(__builtin_assume_aligned(hidden(&bytes[k_clean ? 16 : 8]), 16));
}

KIND(Unreachable) {
  if (hidden(!k_clean))
    // FAILS: code that should be unreachable is reached
    __builtin_unreachable();
}

KIND(MissingReturn) { hidden(sign_of(hidden(int{k_clean}))); }

KIND(InALoop) {
  for (int turn = 1; turn < 3000; ++turn)
    // FAILS: 2147483647 + 1 overflows
    hidden(hidden(k_clean ? 0 : INT_MAX) + turn);
}

KIND(OnSomeThreads, .blocks = 3, .threads = 100) {
  const int row = static_cast<int>(gridtest::thread_index());
  // FAILS: 256 * 8388608 overflows 'int'.|Failed on 44 of 300 threads
  hidden(row * hidden(k_clean ? 1 << 22 : 1 << 23));
}

KIND(OffsetInATable) {
  // On NVIDIA the optimiser would widen this product, and the mistake would not show.
  // FAILS: 69999 * 32768 overflows 'int'
  hidden<int64_t>(hidden(std::conditional_t<k_clean, int64_t, int>{69999}) * hidden(32768));
}

KIND(InALaunchedKernel) {
  gridtest::launch({.blocks = 2, .threads = 64}, [] {
    int values[100] = {};
    // FAILS: the index 100 is out of bounds|Failed on 28 of 128 threads
    hidden(values[gridtest::thread_index() % (k_clean ? 100 : 128)]);
  });
}
// NOLINTEND
