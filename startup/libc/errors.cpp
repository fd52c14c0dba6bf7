// The functions that set or read errno, and so need per-thread state.
#include "startup/libc/parse.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

using namespace gridtest::startup;

namespace {

template <class T> T finish(Parsed<T> parsed, char **end) {
  if (end)
    *end = const_cast<char *>(parsed.end);
  if (parsed.error != 0)
    errno = parsed.error;
  return parsed.value;
}

struct ErrorText {
  int number;
  const char *text;
};

constexpr ErrorText k_error_texts[] = {
    {0, "Success"},
    {ENOENT, "No such file or directory"},
    {EIO, "Input/output error"},
    {ENOMEM, "Cannot allocate memory"},
    {EACCES, "Permission denied"},
    {EINVAL, "Invalid argument"},
    {EDOM, "Numerical argument out of domain"},
    {ERANGE, "Numerical result out of range"},
};

} // namespace

long strtol(const char *text, char **end, int base) {
  return finish(parse_signed(text, base), end);
}
long long strtoll(const char *text, char **end, int base) { return strtol(text, end, base); }
intmax_t strtoimax(const char *text, char **end, int base) { return strtol(text, end, base); }

unsigned long strtoul(const char *text, char **end, int base) {
  return finish(parse_unsigned(text, base), end);
}
unsigned long long strtoull(const char *text, char **end, int base) {
  return strtoul(text, end, base);
}
uintmax_t strtoumax(const char *text, char **end, int base) { return strtoul(text, end, base); }

float strtof(const char *text, char **end) { return finish(parse_float(text), end); }
double strtod(const char *text, char **end) { return finish(parse_double(text), end); }
long double strtold(const char *text, char **end) { return strtod(text, end); }

char *strerror(int number) {
  const char *text = "Unknown error";
  for (const ErrorText &known : k_error_texts)
    if (known.number == number)
      text = known.text;
  return const_cast<char *>(text);
}

void perror(const char *what) {
  const bool named = what && *what;
  fprintf(stderr, "%s%s%s\n", named ? what : "", named ? ": " : "", strerror(errno));
}
