// What the plugin calls when a check of -fsanitize=undefined fails.
#include "test_framework/library/thread.h"

using namespace gridtest::test_framework;

static void send_value(Token token, Tag tag, uint64_t low, uint64_t high) {
  const uint64_t words[] = {low, high};
  if (has_size(tag))
    __gridtest_send_sized(token, Field::Operand, tag, words, sizeof words);
  else
    __gridtest_send_scalar(token, Field::Operand, tag, low);
}

/// See `k_sanitizer_function`.
extern "C" [[gnu::noinline]] void __gridtest_fail_sanitizer(const char *file, uint32_t line,
                                                            const char *text, uint32_t how,
                                                            uint64_t first, uint64_t first_high,
                                                            uint64_t second, uint64_t second_high) {
  const bool stops = (how & k_sanitizer_stops) != 0;
  const Token token = __gridtest_fail_once(
      GRIDTEST_PLACE_(ReportKind::Worded, stops ? Severity::Fatal : Severity::Failure, line), file,
      text);
#pragma clang loop unroll(disable)
  while (token != k_quiet && *text != '\0') {
    size_t size = 0;
    while (static_cast<uint8_t>(text[size]) > 2)
      ++size;
    __gridtest_send_sized(token, Field::Operand, Tag::Text, text, size);
    text += size;
    if (*text == '\0')
      break;
    const bool is_first = *text++ == 1;
    send_value(token, static_cast<Tag>(is_first ? how & 0xff : how >> 8 & 0xff),
               is_first ? first : second, is_first ? first_high : second_high);
  }
  if (stops)
    __gpu_exit();
}
