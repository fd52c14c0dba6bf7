// snprintf: the conversions of C99 but %n and wide characters, with exactly rounded floating point.
#include "startup/libc/decimal.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

namespace gridtest::startup {
namespace {

/// Counts every character, and stores those that fit.
struct Output {
  char *buffer;
  size_t capacity;
  size_t count = 0;

  [[gnu::noinline]] void repeat(char character, long times) {
    for (long index = 0; index < times && count + index < capacity; ++index)
      buffer[count + index] = character;
    count += times > 0 ? times : 0;
  }

  void put(char character) { repeat(character, 1); }

  [[gnu::noinline]] void write(const char *text, size_t size) {
    for (size_t index = 0; index < size; ++index)
      put(text[index]);
  }
};

enum Flag : unsigned { Left = 1, Plus = 2, Space = 4, Alternate = 8, Zeros = 16 };

/// One conversion.
struct Field {
  Output &output;
  unsigned flags = 0;
  int width = 0;
  int precision = -1;
  int bits = 32; ///< Of an integer argument.
  char conversion = 0;
  char prefix[3] = {}; ///< The sign and 0x, which come before any zeros.
  int prefix_size = 0;

  bool has(Flag flag) const { return (flags & flag) != 0; }
  char in_case(char letter) const { return isupper(conversion) ? toupper(letter) : letter; }

  void add_sign(bool negative) {
    if (negative || has(Plus) || has(Space))
      prefix[prefix_size++] = negative ? '-' : has(Plus) ? '+' : ' ';
  }

  void add_hex_prefix() {
    prefix[prefix_size++] = '0';
    prefix[prefix_size++] = in_case('x');
  }

  /// Writes all that comes before a body of this size. Returns the spaces that come after it.
  [[gnu::noinline]] long open(long size) const {
    const long padding = width - size - prefix_size;
    if (!has(Left) && !has(Zeros))
      output.repeat(' ', padding);
    output.write(prefix, prefix_size);
    if (!has(Left) && has(Zeros))
      output.repeat('0', padding);
    return has(Left) ? padding : 0;
  }

  [[gnu::noinline]] void text(const char *characters, size_t size) {
    flags &= ~Zeros;
    const long after = open(static_cast<long>(size));
    output.write(characters, size);
    output.repeat(' ', after);
  }

  /// Writes digits backwards from `end`, and returns how many.
  [[gnu::noinline]] int spell(uint64_t value, unsigned base, char *end) const {
    int size = 0;
    while (value != 0) {
      const uint64_t rest = base == 10 ? value / 10 : value >> (base == 8 ? 3 : 4);
      end[-++size] = in_case("0123456789abcdef"[value - rest * base]);
      value = rest;
    }
    return size;
  }

  void integer(uint64_t value, unsigned base) {
    char digits[22];
    const int size = spell(value, base, digits + sizeof digits);
    int zeros = (precision < 0 ? 1 : precision) - size;
    if (zeros < 1)
      zeros = has(Alternate) && base == 8;
    if (has(Alternate) && base == 16 && value != 0)
      add_hex_prefix();
    if (precision >= 0)
      flags &= ~Zeros;
    const long after = open(long{zeros} + size);
    output.repeat('0', zeros);
    output.write(digits + sizeof digits - size, size);
    output.repeat(' ', after);
  }

  /// The same for an exponent, with its letter and sign.
  [[gnu::noinline]] int spell_exponent(char letter, int value, int least_digits, char *end) const {
    int size = spell(value < 0 ? -value : value, 10, end);
    while (size < least_digits)
      end[-++size] = '0';
    end[-++size] = value < 0 ? '-' : '+';
    end[-++size] = in_case(letter);
    return size;
  }

  void hexadecimal_float(Binary value) {
    constexpr int k_digits = 13;
    const int exponent = value.mantissa == 0 ? 0 : value.exponent + k_double.fraction_bits;
    uint64_t mantissa = value.mantissa;
    if (precision < 0)
      precision = k_digits - __builtin_ctzll(mantissa | 1ULL << 4 * k_digits) / 4;
    if (precision < k_digits) {
      const int dropped = 4 * (k_digits - precision);
      mantissa += (1ULL << (dropped - 1)) - 1 + (mantissa >> dropped & 1);
    }
    char tail[8];
    const int tail_size = spell_exponent('p', exponent, 1, tail + sizeof tail);
    const bool point = precision > 0 || has(Alternate);
    add_hex_prefix();
    const long after = open(1L + point + precision + tail_size);
    for (int index = 0; index <= precision; ++index) {
      const unsigned digit = index > k_digits ? 0 : mantissa >> 4 * (k_digits - index) & 15;
      output.put(in_case("0123456789abcdef"[digit]));
      output.repeat('.', index == 0 && point);
    }
    output.write(tail + sizeof tail - tail_size, tail_size);
    output.repeat(' ', after);
  }

  void decimal_float(Binary value) {
    const int style = tolower(conversion);
    Decimal number(value);
    if (precision < 0)
      precision = 6;
    if (style == 'g' && precision > 0)
      --precision;
    number.round_to((style == 'f' ? 0 : number.highest()) - precision);

    const int exponent = number.highest();
    const bool scientific =
        style == 'e' || (style == 'g' && (exponent < -4 || exponent > precision));
    const int first = scientific || exponent > 0 ? exponent : 0;
    const int unit = scientific ? exponent : 0;
    int last = (style == 'f' ? 0 : exponent) - precision;
    if (style == 'g' && !has(Alternate))
      last = __builtin_elementwise_min(number.lowest(), unit);

    char tail[8];
    const int tail_size = scientific ? spell_exponent('e', exponent, 2, tail + sizeof tail) : 0;
    const bool point = last < unit || has(Alternate);
    const long after = open(1L + first - last + point + tail_size);
    for (int position = first; position >= last; --position) {
      output.put(static_cast<char>('0' + number.digit(position)));
      if (position == unit && point)
        output.put('.');
    }
    output.write(tail + sizeof tail - tail_size, tail_size);
    output.repeat(' ', after);
  }

  [[gnu::noinline]] void real(double value) {
    const auto magnitude = __builtin_bit_cast(uint64_t, __builtin_fabs(value));
    add_sign(__builtin_signbit(value));
    if (magnitude >= k_double.infinity()) {
      const char *names = isupper(conversion) ? "INFNAN" : "infnan";
      text(magnitude == k_double.infinity() ? names : names + 3, 3);
    } else if (tolower(conversion) == 'a') {
      hexadecimal_float(k_double.unpack(magnitude));
    } else {
      decimal_float(k_double.unpack(magnitude));
    }
  }
};

int read_count(const char *&format, va_list &arguments) {
  if (*format == '*') {
    ++format;
    return va_arg(arguments, int);
  }
  long count = 0;
  for (; isdigit(*format); ++format)
    count = __builtin_elementwise_min(count * 10 + (*format - '0'), long{INT_MAX / 2});
  return static_cast<int>(count);
}

/// Reads what lies between the percent sign and the conversion's letter.
void read_modifiers(const char *&format, va_list &arguments, Field &field) {
  const char *const flags = "-+ #0";
  for (const char *flag = nullptr; *format && (flag = strchr(flags, *format)); ++format)
    field.flags |= 1U << (flag - flags);
  field.width = read_count(format, arguments);
  if (field.width < 0) {
    field.flags |= Left;
    field.width = -field.width;
  }
  if (*format == '.')
    field.precision = read_count(++format, arguments);
  for (; *format && strchr("hljztL", *format); ++format)
    field.bits = *format == 'h' ? field.bits / 2 : 64;
}

/// Returns false for a conversion that is not known.
bool convert(Field &field, va_list &arguments) {
  const char letter = field.conversion;
  if (letter == '\0')
    return false;
  if (strchr("aAeEfFgG", letter)) {
    // A long double is a double on both targets.
    field.real(va_arg(arguments, double));
  } else if (strchr("diouxXp", letter)) {
    if (letter == 'p') {
      field.bits = 64;
      field.flags |= Alternate;
    }
    const int unused = 64 - field.bits;
    uint64_t value = (unused == 0 ? va_arg(arguments, uint64_t) : va_arg(arguments, unsigned));
    value <<= unused;
    if (letter == 'd' || letter == 'i') {
      const int64_t number = static_cast<int64_t>(value) >> unused;
      field.add_sign(number < 0);
      value = number < 0 ? -static_cast<uint64_t>(number) : number;
    } else {
      value >>= unused;
    }
    if (letter == 'p' && value == 0)
      field.text("(nil)", 5);
    else
      field.integer(value, letter == 'o' ? 8 : letter == 'p' || tolower(letter) == 'x' ? 16 : 10);
  } else if (letter == 's' && field.bits == 32) {
    const char *text = va_arg(arguments, const char *);
    text = text ? text : "(null)";
    field.text(text, strnlen(text, field.precision < 0 ? INT_MAX : field.precision));
  } else if (letter == 'c' && field.bits == 32) {
    const auto character = static_cast<char>(va_arg(arguments, int));
    field.text(&character, 1);
  } else if (letter == '%') {
    field.output.put('%');
  } else {
    return false;
  }
  return true;
}

} // namespace
} // namespace gridtest::startup

[[gnu::noinline]] int vsnprintf(char *buffer, size_t size, const char *format, va_list arguments) {
  using namespace gridtest::startup;
  Output output{buffer, size > 0 ? size - 1 : 0};
  bool valid = true;
  for (; valid && *format; ++format) {
    if (*format != '%') {
      output.put(*format);
      continue;
    }
    Field field{output};
    read_modifiers(++format, arguments, field);
    field.conversion = *format;
    valid = field.bits >= 8 && convert(field, arguments);
  }
  if (size > 0)
    buffer[output.count < size ? output.count : size - 1] = '\0';
  return valid && output.count <= INT_MAX ? static_cast<int>(output.count) : -1;
}

int vsprintf(char *buffer, const char *format, va_list arguments) {
  return vsnprintf(buffer, INT_MAX, format, arguments);
}

int snprintf(char *buffer, size_t size, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int result = vsnprintf(buffer, size, format, arguments);
  va_end(arguments);
  return result;
}

int sprintf(char *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int result = vsprintf(buffer, format, arguments);
  va_end(arguments);
  return result;
}
