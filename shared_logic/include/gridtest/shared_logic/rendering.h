// Turns pieces into text, as GoogleTest prints the same values.
//
// The loader does this for every report. The device does it only when a test asks for a string,
// as with `PrintToString`; they share this file so that the two cannot disagree. The pieces may
// be cut short or be nonsense.
#pragma once

#include "gridtest/protocol/test_values.h"
#include "gridtest/shared_logic/narrow_floats.h"

#include <stddef.h>
#include <stdio.h>
#include <string.h>

namespace gridtest::shared_logic {

using namespace protocol;

/// `Sink` has `append(const char *, size_t)`.
template <class Sink> class Renderer {
public:
  /// With `all_digits`, floating-point operands have enough digits to tell any two apart.
  explicit Renderer(Sink &sink, bool all_digits = false) : sink_(sink), all_digits_(all_digits) {}

  void render(const char *pieces, size_t size) {
    const char *const end = pieces + size;
    while (pieces != end) {
      const auto tag = static_cast<Tag>(*pieces++);
      const size_t fixed = has_size(tag) ? sizeof(uint32_t) : sizeof(uint64_t);
      if (tag == Tag::None || tag >= Tag::Count || static_cast<size_t>(end - pieces) < fixed)
        return;
      const uint64_t value = load(pieces, fixed);
      pieces += fixed;
      if (!has_size(tag)) {
        scalar(tag, value);
        continue;
      }
      const size_t left = end - pieces;
      const size_t length = value < left ? value : left;
      sized(tag, pieces, length);
      pieces += length;
    }
  }

private:
  static constexpr int k_max_width = 100;

  static uint64_t load(const char *bytes, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; ++i)
      value |= uint64_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
    return value;
  }

  static double from_float(uint64_t bits) {
    return __builtin_bit_cast(float, static_cast<uint32_t>(bits));
  }

  void put(const char *text) { sink_.append(text, strlen(text)); }

  /// The width holds for one piece only, as in a stream.
  void padded(const char *text, size_t size) {
    if (flags_ & k_format_left)
      sink_.append(text, size);
    for (size_t i = size; i < width_; ++i)
      sink_.append(&fill_, 1);
    if (!(flags_ & k_format_left))
      sink_.append(text, size);
    width_ = 0;
  }

  template <class... Values> void print(const char *format, Values... values) {
    char text[320 + k_max_width]; // The largest double in fixed notation has 309 digits.
    snprintf(text, sizeof text, format, values...);
    padded(text, strlen(text));
  }

  void integer(unsigned long long value, bool is_signed) {
    const bool base = flags_ & k_format_show_base;
    if ((flags_ & k_format_hex) && (flags_ & k_format_uppercase))
      print(base ? "%#llX" : "%llX", value);
    else if (flags_ & k_format_hex)
      print(base ? "%#llx" : "%llx", value);
    else if (flags_ & k_format_octal)
      print(base ? "%#llo" : "%llo", value);
    else if (is_signed)
      print(flags_ & k_format_show_plus ? "%+lld" : "%lld", static_cast<long long>(value));
    else
      print("%llu", value);
  }

  void integer128(const char *bytes, bool is_signed) {
    __uint128_t value = __uint128_t{load(bytes + 8, 8)} << 64 | load(bytes, 8);
    const bool negative = is_signed && value >> 127;
    value = negative ? -value : value;
    char text[40];
    size_t start = sizeof text;
    do
      text[--start] = static_cast<char>('0' + value % 10);
    while (value /= 10);
    if (negative)
      text[--start] = '-';
    padded(text + start, sizeof text - start);
  }

  void streamed(double value) {
    const bool fixed = flags_ & k_format_fixed;
    const bool scientific = flags_ & k_format_scientific;
    if (fixed && scientific)
      print("%a", value);
    else
      print(fixed ? "%.*f" : scientific ? "%.*e" : "%.*g", precision_, value);
  }

  /// Returns whether it took a hexadecimal escape.
  bool escaped(uint32_t code, char quote) {
    constexpr char k_names[] = "abtnvfr";
    char text[12] = {static_cast<char>(code)};
    const bool named = code >= '\a' && code <= '\r';
    const bool hex = code != 0 && !named && (code < ' ' || code > '~');
    if (hex)
      snprintf(text, sizeof text, "\\x%X", code);
    else if (code == 0 || named)
      snprintf(text, sizeof text, "\\%c", named ? k_names[code - '\a'] : '0');
    else if (code == '\\' || code == static_cast<uint32_t>(quote))
      put("\\");
    put(text);
    return hex;
  }

  void character(const char *opening, uint32_t code, int number) {
    put(opening);
    const bool hex = escaped(code, '\'');
    put("'");
    if (code != 0)
      print(hex || code <= 9 ? " (%d)" : " (%d, 0x%X)", number, code);
  }

  /// Well-formed UTF-8 with no control characters but white space.
  static bool is_readable(const char *text, size_t size) {
    for (size_t i = 0; i < size;) {
      const auto lead = static_cast<unsigned char>(text[i++]);
      if ((lead < ' ' && lead != '\t' && lead != '\n' && lead != '\r') || lead == 0x7f)
        return false;
      if (lead < 0x80)
        continue;
      const int more = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : 1;
      uint32_t code = lead & 0x3f >> more;
      for (int n = 0; n < more; ++n, ++i) {
        if (i == size || (text[i] & 0xc0) != 0x80)
          return false;
        code = code << 6 | (text[i] & 0x3f);
      }
      const uint32_t least = more == 1 ? 0x80 : more == 2 ? 0x800 : 0x10000;
      if (lead < 0xc2 || lead > 0xf4 || code < least || code > 0x10ffff || code >> 11 == 0x1b)
        return false;
    }
    return true;
  }

  void string(const char *bytes, size_t size, size_t width) {
    bool any_hex = false;
    bool last_hex = false;
    put("\"");
    for (size_t i = 0; i + width <= size; i += width) {
      const auto code = static_cast<uint32_t>(load(bytes + i, width));
      // The digit would read as part of the escape before it.
      if (last_hex && (code - '0' < 10 || (code | 32) - 'a' < 6))
        put("\" \"");
      last_hex = escaped(code, '"');
      any_hex |= last_hex;
    }
    put("\"");
    if (width != 1 || !any_hex || !is_readable(bytes, size))
      return;
    put("\n    As Text: \"");
    sink_.append(bytes, size);
    put("\"");
  }

  static int bounded(uint64_t value) { return value < k_max_width ? value : k_max_width; }

  void scalar(Tag tag, uint64_t bits) {
    const auto wide = static_cast<unsigned long long>(bits);
    const auto narrow = static_cast<uint32_t>(bits);
    const auto real = __builtin_bit_cast(double, bits);
    switch (tag) {
    case Tag::Bool: return put(bits ? "true" : "false");
    case Tag::Signed: return integer(wide, true);
    case Tag::Unsigned: return integer(wide, false);
    case Tag::Char: return character("'", narrow & 0xff, static_cast<int>(narrow));
    case Tag::WideChar: return character("L'", narrow, static_cast<int>(narrow));
    case Tag::CodePoint: return print("U+%04X", narrow);
    case Tag::Pointer: return bits ? print("0x%llx", wide) : put("NULL");
    case Tag::NullPointer: return put("(nullptr)");
    case Tag::Half: return print("%.5g", double{half_to_float(bits)});
    case Tag::BFloat: return print("%.4g", double{bfloat_to_float(bits)});
    case Tag::Float: return print("%.*g", all_digits_ ? 9 : 6, from_float(bits));
    case Tag::Double: return print("%.*g", all_digits_ ? 17 : 6, real);
    case Tag::FullFloat: return print("%.*g", all_digits_ ? 9 : 8, from_float(bits));
    case Tag::ExactFloat: return print("%.9g", from_float(bits));
    case Tag::FullDouble: return print("%.17g", real);
    case Tag::Streamed: return streamed(real);
    case Tag::Hex: return print("0x%llx", wide);
    case Tag::Flags: flags_ = (flags_ & ~(bits >> 32)) | narrow; return;
    case Tag::Width: width_ = bounded(bits); return;
    case Tag::Precision: precision_ = bounded(bits); return;
    case Tag::Fill: fill_ = static_cast<char>(bits); return;
    default: return;
    }
  }

  void sized(Tag tag, const char *bytes, size_t size) {
    switch (tag) {
    case Tag::Text: return padded(bytes, size);
    case Tag::String: return string(bytes, size, 1);
    case Tag::String16: return string(bytes, size, 2);
    case Tag::String32: return string(bytes, size, 4);
    case Tag::Bytes:
      for (size_t i = 0; i < size; ++i)
        print("%s%02X", i == 0 ? "" : i % 2 ? "-" : " ", static_cast<unsigned char>(bytes[i]));
      return;
    default:
      if (size == sizeof(__uint128_t))
        integer128(bytes, tag == Tag::Signed128);
    }
  }

  Sink &sink_;
  bool all_digits_;
  uint32_t flags_ = 0;
  size_t width_ = 0;
  int precision_ = k_streamed_precision;
  char fill_ = ' ';
};

} // namespace gridtest::shared_logic
