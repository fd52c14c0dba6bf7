// Values as the device records them, for the host to format.
//
// A text is a row of *pieces*. A scalar piece is its tag and 8 bytes. Any other is its tag, a
// 4-byte size and that many bytes. Nothing is aligned.
#pragma once

#include <stdint.h>

namespace gridtest::protocol {

enum class Tag : uint8_t {
  None,
  Bool,
  Signed,
  Unsigned,
  Char,     ///< Sign-extended if it is a `signed char`.
  WideChar, ///< `wchar_t`
  CodePoint,
  Pointer,
  NullPointer, ///< `nullptr` itself.
  // The bits of a number that is printed as an operand.
  Half,
  BFloat,
  Float,
  Double,
  FullFloat, ///< With the digits that EXPECT_FLOAT_EQ shows, which are one too few.
  ExactFloat,
  FullDouble,
  Streamed, ///< A `double` in the format that the manipulators have set.
  Hex,
  // Manipulators.
  Flags, ///< `FormatFlag`s to set, and above bit 32 those to clear.
  Width,
  Precision,
  Fill,

  // Pieces with a size.
  Text,
  String, ///< To be quoted and escaped. So are the next two, of wider characters.
  String16,
  String32,
  Bytes,
  Signed128,
  Unsigned128,
  Count,
};

constexpr bool has_size(Tag tag) { return tag >= Tag::Text; }

enum FormatFlag : uint32_t {
  k_format_hex = 1,
  k_format_octal = 2,
  k_format_uppercase = 4,
  k_format_show_base = 8,
  k_format_show_plus = 16,
  k_format_fixed = 32,
  k_format_scientific = 64,
  k_format_left = 128,
};

/// GoogleTest's precision for streamed numbers.
inline constexpr int k_streamed_precision = 17;

} // namespace gridtest::protocol
