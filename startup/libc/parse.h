// Reads numbers from text, for the strto and ato families and for C++. Nothing here touches errno,
// so that a program which only calls atoi needs no per-thread state.
#pragma once

#include <stdint.h>

namespace gridtest::startup {

template <class T> struct Parsed {
  T value;
  const char *end; ///< The start of the text if it holds no number.
  int error;       ///< A value for errno, or 0.
};

Parsed<int64_t> parse_signed(const char *text, int base);
Parsed<uint64_t> parse_unsigned(const char *text, int base);

/// Both round to nearest, exactly.
Parsed<float> parse_float(const char *text);
Parsed<double> parse_double(const char *text);

} // namespace gridtest::startup
