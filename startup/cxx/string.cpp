// The parts of std::string that libc++'s headers expect to find in its library.
#include "startup/libc/parse.h"
#include "startup/program_exit.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string>

using namespace gridtest::startup;

namespace {

template <class T> std::string print_integer(T value) {
  char digits[24];
  char *first = digits + sizeof digits;
  unsigned long long rest = value < 0 ? 0ULL - value : value;
  do
    *--first = static_cast<char>('0' + rest % 10);
  while (rest /= 10);
  if (value < 0)
    *--first = '-';
  return {first, digits + sizeof digits};
}

/// Where the host's library would throw, the program ends.
template <class Result, class T>
Result checked(const char *function, const std::string &text, Parsed<T> parsed, size_t *length) {
  if (parsed.end == text.c_str())
    fatal("std::%s: \"%s\" is not a number.\n", function, text.c_str());
  if (parsed.error != 0 || (sizeof(Result) < sizeof(T) && Result(parsed.value) != parsed.value))
    fatal("std::%s: \"%s\" is out of range.\n", function, text.c_str());
  if (length)
    *length = parsed.end - text.c_str();
  return static_cast<Result>(parsed.value);
}

} // namespace

_LIBCPP_BEGIN_NAMESPACE_STD

#define INSTANTIATE(...) template __VA_ARGS__;
_LIBCPP_STRING_V1_EXTERN_TEMPLATE_LIST(INSTANTIATE, char)
template string operator+ <char, char_traits<char>, allocator<char>>(const char *, const string &);

string to_string(int value) { return print_integer<long long>(value); }
string to_string(long value) { return print_integer<long long>(value); }
string to_string(long long value) { return print_integer(value); }
string to_string(unsigned value) { return print_integer<unsigned long long>(value); }
string to_string(unsigned long value) { return print_integer<unsigned long long>(value); }
string to_string(unsigned long long value) { return print_integer(value); }
string to_string(float value) { return to_string(static_cast<double>(value)); }
string to_string(long double value) { return to_string(static_cast<double>(value)); }

string to_string(double value) {
  string text(snprintf(nullptr, 0, "%f", value), '\0');
  snprintf(text.data(), text.size() + 1, "%f", value);
  return text;
}

int stoi(const string &text, size_t *length, int base) {
  return checked<int>("stoi", text, parse_signed(text.c_str(), base), length);
}
long stol(const string &text, size_t *length, int base) {
  return checked<long>("stol", text, parse_signed(text.c_str(), base), length);
}
long long stoll(const string &text, size_t *length, int base) {
  return checked<long long>("stoll", text, parse_signed(text.c_str(), base), length);
}
unsigned long stoul(const string &text, size_t *length, int base) {
  return checked<unsigned long>("stoul", text, parse_unsigned(text.c_str(), base), length);
}
unsigned long long stoull(const string &text, size_t *length, int base) {
  return checked<unsigned long long>("stoull", text, parse_unsigned(text.c_str(), base), length);
}
float stof(const string &text, size_t *length) {
  return checked<float>("stof", text, parse_float(text.c_str()), length);
}
double stod(const string &text, size_t *length) {
  return checked<double>("stod", text, parse_double(text.c_str()), length);
}
long double stold(const string &text, size_t *length) {
  return checked<double>("stold", text, parse_double(text.c_str()), length);
}

_LIBCPP_END_NAMESPACE_STD
