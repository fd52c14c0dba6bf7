#include "loader/rpc/printf.h"

#include <gtest/gtest.h>

#include <climits>
#include <cmath>

namespace gridtest::loader {
namespace {

/// Lays the arguments out as a device does, with the host's pointers standing for its own.
template <class... Values>
std::optional<std::string> device_printf(bool packed, const char *format, Values... values) {
  std::string buffer;
  [[maybe_unused]] auto push = [&]<class Value>(Value value) {
    buffer.resize(packed ? buffer.size() : (buffer.size() + sizeof(Value) - 1) & -sizeof(Value));
    buffer.append(reinterpret_cast<const char *>(&value), sizeof(Value));
  };
  (push(values), ...);
  PrintfCall call(format, packed);
  EXPECT_EQ(call.argument_bytes(), buffer.size()) << format;
  call.set_arguments(buffer);
  while (uint64_t pointer = call.next_string())
    call.set_next_string(reinterpret_cast<const char *>(pointer));
  return call.text();
}

template <class... Values> void expect_as_native(const char *format, Values... values) {
  char native[256];
  std::string expected(native, std::snprintf(native, sizeof native, format, values...));
  EXPECT_EQ(device_printf(false, format, values...), expected);
  EXPECT_EQ(device_printf(true, format, values...), expected);
}

TEST(Printf, AgreesWithTheCLibrary) {
  expect_as_native("%d %ld %u %llx %%", INT_MIN, LONG_MIN, -1, -1LL);
  expect_as_native("%hhd %hd %hhu %zu %#o", 200, 70000, -1, size_t{5}, 8);
  expect_as_native("[%-6d] [%+06d] [% d] [%.0d]", 1, 2, 3, 0);
  expect_as_native("[%*d] [%*d] [%.*f] [%.*f]", 4, 1, -4, 2, 2, 1.005, -1, 0.5);
  expect_as_native("%d %f %d %e %G %a", 1, -0.0, 2, 1e-310, double{INFINITY}, 1.5);
  expect_as_native("%s|%5.2s|%c|%c|%s", "first", "second", int{'x'}, 0, "third");
  expect_as_native("%p %p %s", static_cast<void *>(nullptr), reinterpret_cast<void *>(16),
                   static_cast<const char *>(nullptr));
}

TEST(Printf, SpeaksAsLlvmLibcDoesForItsPrograms) {
  const uint32_t words[] = {0, 0, 0x1ff, UINT32_MAX, 1, 2, 22};
  PrintfCall call("%10p %w8u %wf32d %w64x %d %w0d %w65d", true, true);
  EXPECT_EQ(call.argument_bytes(), sizeof words);
  call.set_arguments({reinterpret_cast<const char *>(words), sizeof words});
  EXPECT_EQ(call.text(), " (nullptr) 255 -1 200000001 22 %w0d %w65d");
}

TEST(Printf, LeavesUnknownConversionsAsText) {
  EXPECT_EQ(device_printf(false, "%1$d %m %y 100%"), "%1$d %m %y 100%");
  int untouched = 7;
  EXPECT_EQ(device_printf(false, "a%nb%d", &untouched, 3), "a%nb3");
  EXPECT_EQ(untouched, 7);
}

TEST(Printf, RefusesTextPastTheLimit) {
  EXPECT_EQ(device_printf(false, "%99999999999999999999d", 1), std::nullopt);
  EXPECT_EQ(device_printf(false, "%*d", INT_MIN, 1), std::nullopt);
  EXPECT_EQ(device_printf(false, "%.*f", INT_MAX, 1.0), std::nullopt);
  EXPECT_EQ(device_printf(false, "%1048576d%d", 1, 2), std::nullopt);
  EXPECT_EQ(device_printf(false, "%.*s", INT_MAX, "short"), "short");
}

} // namespace
} // namespace gridtest::loader
