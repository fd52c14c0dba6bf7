// <wchar.h> and <wctype.h>.
#include <string.h>
#include <wctype.h>

size_t wcslen(const wchar_t *text) {
  size_t length = 0;
  while (text[length] != 0)
    ++length;
  return length;
}

wchar_t *wmemcpy(wchar_t *to, const wchar_t *from, size_t count) {
  return wmemmove(to, from, count);
}

wchar_t *wmemmove(wchar_t *to, const wchar_t *from, size_t count) {
  return static_cast<wchar_t *>(memmove(to, from, count * sizeof(wchar_t)));
}

wchar_t *wmemset(wchar_t *to, wchar_t value, size_t count) {
  for (size_t index = 0; index < count; ++index)
    to[index] = value;
  return to;
}

wchar_t *wmemchr(const wchar_t *text, wchar_t wanted, size_t count) {
  for (; count != 0; --count, ++text)
    if (*text == wanted)
      return const_cast<wchar_t *>(text);
  return nullptr;
}

int wmemcmp(const wchar_t *a, const wchar_t *b, size_t count) {
  for (; count != 0; --count, ++a, ++b)
    if (*a != *b)
      return *a < *b ? -1 : 1;
  return 0;
}

int wcsncmp(const wchar_t *a, const wchar_t *b, size_t most) {
  for (; most != 0 && (*a != 0 || *b != 0); --most, ++a, ++b)
    if (*a != *b)
      return *a < *b ? -1 : 1;
  return 0;
}

int wcscmp(const wchar_t *a, const wchar_t *b) { return wcsncmp(a, b, __SIZE_MAX__); }

wchar_t *wcscpy(wchar_t *to, const wchar_t *from) { return wmemcpy(to, from, wcslen(from) + 1); }

wchar_t *wcscat(wchar_t *to, const wchar_t *from) {
  wcscpy(to + wcslen(to), from);
  return to;
}

wchar_t *wcschr(const wchar_t *text, wchar_t wanted) {
  return wmemchr(text, wanted, wcslen(text) + 1);
}

wchar_t *wcsrchr(const wchar_t *text, wchar_t wanted) {
  for (size_t count = wcslen(text) + 1; count != 0; --count)
    if (text[count - 1] == wanted)
      return const_cast<wchar_t *>(text + count - 1);
  return nullptr;
}

wchar_t *wcspbrk(const wchar_t *text, const wchar_t *wanted) {
  for (; *text != 0; ++text)
    if (wcschr(wanted, *text))
      return const_cast<wchar_t *>(text);
  return nullptr;
}

wchar_t *wcsstr(const wchar_t *text, const wchar_t *part) {
  for (const size_t length = wcslen(part); wcsncmp(text, part, length) != 0; ++text)
    if (*text == 0)
      return nullptr;
  return const_cast<wchar_t *>(text);
}

static bool is_ascii(wint_t character) { return static_cast<unsigned>(character) < 128; }

#define CLASSIFY(name)                                                                             \
  int isw##name(wint_t character) { return is_ascii(character) ? is##name(character) : 0; }
// clang-format off
CLASSIFY(alnum) CLASSIFY(alpha) CLASSIFY(blank) CLASSIFY(cntrl) CLASSIFY(digit) CLASSIFY(graph)
CLASSIFY(lower) CLASSIFY(print) CLASSIFY(punct) CLASSIFY(space) CLASSIFY(upper) CLASSIFY(xdigit)

wint_t towlower(wint_t character) { return is_ascii(character) ? tolower(character) : character; }
wint_t towupper(wint_t character) { return is_ascii(character) ? toupper(character) : character; }
// clang-format on
