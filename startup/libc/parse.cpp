// Reads integers and floating-point numbers.
//
// A decimal number is first estimated in floating point. The estimate then moves one step at a
// time until the text lies between the exact midpoints on either side of it.
#include "startup/libc/parse.h"
#include "startup/libc/decimal.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

namespace gridtest::startup {
namespace {

/// Above every base if the character is no digit.
int digit_value(char character) {
  return isdigit(character)   ? character - '0'
         : isalpha(character) ? tolower(character) - 'a' + 10
                              : 99;
}

/// Skips white space and a sign, and returns whether that was a minus.
bool read_sign(const char *&text) {
  while (isspace(*text))
    ++text;
  const bool negative = *text == '-';
  text += negative || *text == '+';
  return negative;
}

bool has_hex_prefix(const char *text) { return text[0] == '0' && tolower(text[1]) == 'x'; }

Parsed<uint64_t> parse_magnitude(const char *start, int base, bool &negative) {
  if (base < 0 || base == 1 || base > 36)
    return {0, start, EINVAL};
  const char *text = start;
  negative = read_sign(text);
  if ((base == 0 || base == 16) && has_hex_prefix(text) && isxdigit(text[2])) {
    base = 16;
    text += 2;
  } else if (base == 0) {
    base = *text == '0' ? 8 : 10;
  }
  Parsed<uint64_t> result{0, start, 0};
  for (; digit_value(*text) < base; result.end = ++text)
    if (__builtin_mul_overflow(result.value, static_cast<uint64_t>(base), &result.value) ||
        __builtin_add_overflow(result.value, static_cast<uint64_t>(digit_value(*text)),
                               &result.value))
      result.error = ERANGE;
  return result;
}

/// A number's digits from the first that is not 0, with at most one point among them.
struct Digits {
  const char *first = nullptr; ///< Null for zero.
  const char *last = nullptr;  ///< Just after the last digit.
  const char *end = nullptr;   ///< Just after the exponent. Null if there is no number.
  int position = -1;           ///< The power of the base that the first digit stands for.
  int exponent = 0;

  Digits(const char *text, int base) {
    for (bool fraction = false;; ++text) {
      if (*text == '.' && !fraction) {
        fraction = true;
        continue;
      }
      if (digit_value(*text) >= base)
        break;
      last = text + 1;
      if (!first && *text != '0')
        first = text;
      position += first ? !fraction : -fraction;
    }
    if (!last)
      return;
    end = text;
    if (tolower(*text) != (base == 10 ? 'e' : 'p'))
      return;
    const bool negative = *++text == '-';
    for (text += negative || *text == '+'; isdigit(*text); end = ++text)
      exponent = __builtin_elementwise_min(exponent * 10 + (*text - '0'), 100'000'000);
    exponent = negative ? -exponent : exponent;
  }

  /// Takes as many digits as surely fit, and says whether any other is not 0.
  uint64_t leading(int base, int &count, bool &more) const {
    uint64_t value = 0;
    count = 0;
    more = false;
    for (const char *text = first; text != last; ++text) {
      if (*text == '.')
        continue;
      if (value >> 59 == 0) {
        value = value * base + digit_value(*text);
        ++count;
      } else {
        more |= *text != '0';
      }
    }
    return value;
  }

  /// The sign of this decimal number less the other.
  int compare(Binary other) const {
    const Decimal number(other);
    int at = position + exponent;
    if (at != number.highest())
      return at - number.highest();
    for (const char *text = first; text != last; ++text)
      if (*text != '.')
        if (const int difference = *text - '0' - number.digit(at--))
          return difference;
    return number.lowest() <= at ? -1 : 0;
  }
};

struct Rounded {
  uint64_t bits;
  bool exact;
};

/// `more` says that the true value is a little above the one given.
Rounded round_binary(Binary value, bool more, FloatFormat format) {
  const int zeros = __builtin_clzll(value.mantissa);
  const uint64_t mantissa = value.mantissa << zeros;
  const int normal_exponent = value.exponent - zeros + 63 - format.fraction_bits;
  const int exponent = __builtin_elementwise_max(normal_exponent, format.least_exponent());
  const int dropped = exponent - (value.exponent - zeros);
  const auto steps = static_cast<uint64_t>(exponent - format.least_exponent());
  if (dropped > 64 || steps >> format.exponent_bits != 0)
    return {dropped > 64 ? 0 : format.infinity(), false};
  const uint64_t rest = mantissa << (64 - dropped) | more;
  uint64_t bits = (steps << format.fraction_bits) + (mantissa >> 1 >> (dropped - 1));
  bits += rest > 1ULL << 63 || (rest == 1ULL << 63 && bits % 2 != 0);
  return {__builtin_elementwise_min(bits, format.infinity()), rest == 0};
}

Rounded round_hexadecimal(const Digits &digits, FloatFormat format) {
  int count = 0;
  bool more = false;
  const uint64_t mantissa = digits.leading(16, count, more);
  return round_binary({mantissa, digits.exponent + 4 * (digits.position - count + 1)}, more,
                      format);
}

Rounded round_decimal(const Digits &digits, FloatFormat format) {
  const int magnitude = digits.position + digits.exponent;
  if (magnitude < -330 || magnitude > 310)
    return {magnitude < 0 ? 0 : format.infinity(), false};
  int count = 0;
  bool more = false;
  auto estimate = static_cast<double>(digits.leading(10, count, more));

  // Powers of five keep the estimate in range, and the powers of two go into the exponent.
  const int power = magnitude - count + 1;
  double factor = 1;
  double square = 5;
  for (int rest = abs(power); rest != 0; rest /= 2, square *= square)
    factor *= rest % 2 != 0 ? square : 1;
  estimate = power < 0 ? estimate / factor : estimate * factor;
  Binary binary = k_double.unpack(__builtin_bit_cast(uint64_t, estimate));
  binary.exponent += power;

  const auto lies_above = [&](uint64_t bits) {
    const Binary below = format.unpack(bits);
    const int order = digits.compare({2 * below.mantissa + 1, below.exponent - 1});
    return order > 0 || (order == 0 && bits % 2 != 0);
  };
  uint64_t bits = round_binary(binary, false, format).bits;
  while (bits > 0 && !lies_above(bits - 1))
    --bits;
  while (bits < format.infinity() && lies_above(bits))
    ++bits;
  const bool denormal = bits != 0 && bits >> format.fraction_bits == 0;
  return {bits, denormal && digits.compare(format.unpack(bits)) == 0};
}

Parsed<uint64_t> parse_real(const char *start, FloatFormat format) {
  const char *text = start;
  const uint64_t sign = uint64_t{read_sign(text)} << (format.exponent_bits + format.fraction_bits);
  if (strncasecmp(text, "inf", 3) == 0)
    return {sign | format.infinity(), text + (strncasecmp(text, "infinity", 8) == 0 ? 8 : 3), 0};
  if (strncasecmp(text, "nan", 3) == 0) {
    const char *end = text += 3;
    if (*end == '(')
      for (++end; isalnum(*end) || *end == '_';)
        ++end;
    return {sign | format.infinity() | 1ULL << (format.fraction_bits - 1),
            end != text && *end == ')' ? end + 1 : text, 0};
  }

  const bool hexadecimal = has_hex_prefix(text) && isxdigit(text[text[2] == '.' ? 3 : 2]);
  const Digits digits(hexadecimal ? text + 2 : text, hexadecimal ? 16 : 10);
  if (!digits.end)
    return {0, start, 0};
  if (!digits.first)
    return {sign, digits.end, 0};
  const auto [bits, exact] =
      hexadecimal ? round_hexadecimal(digits, format) : round_decimal(digits, format);
  const bool out_of_range =
      bits == format.infinity() || (bits >> format.fraction_bits == 0 && !exact);
  return {sign | bits, digits.end, out_of_range ? ERANGE : 0};
}

} // namespace

Parsed<int64_t> parse_signed(const char *text, int base) {
  bool negative = false;
  const auto [magnitude, end, error] = parse_magnitude(text, base, negative);
  if (error == ERANGE || magnitude > uint64_t{INT64_MAX} + negative)
    return {negative ? INT64_MIN : INT64_MAX, end, ERANGE};
  return {static_cast<int64_t>(negative ? -magnitude : magnitude), end, error};
}

Parsed<uint64_t> parse_unsigned(const char *text, int base) {
  bool negative = false;
  const auto [magnitude, end, error] = parse_magnitude(text, base, negative);
  return {error == ERANGE ? UINT64_MAX : negative ? -magnitude : magnitude, end, error};
}

Parsed<float> parse_float(const char *text) {
  const auto [bits, end, error] = parse_real(text, k_float);
  return {__builtin_bit_cast(float, static_cast<uint32_t>(bits)), end, error};
}

Parsed<double> parse_double(const char *text) {
  const auto [bits, end, error] = parse_real(text, k_double);
  return {__builtin_bit_cast(double, bits), end, error};
}

} // namespace gridtest::startup

using namespace gridtest::startup;

int atoi(const char *text) { return static_cast<int>(parse_signed(text, 10).value); }
long atol(const char *text) { return parse_signed(text, 10).value; }
long long atoll(const char *text) { return parse_signed(text, 10).value; }
double atof(const char *text) { return parse_double(text).value; }
