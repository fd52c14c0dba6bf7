// The functions of <string.h> that need neither the heap nor per-thread state.
#include <ctype.h>
#include <string.h>
#include <strings.h>

namespace {

const unsigned char *bytes(const void *pointer) {
  return static_cast<const unsigned char *>(pointer);
}

template <class Fold> int compare(const char *left, const char *right, size_t limit, Fold fold) {
  for (size_t index = 0; index < limit; ++index) {
    const int difference = fold(bytes(left)[index]) - fold(bytes(right)[index]);
    if (difference != 0 || left[index] == '\0')
      return difference;
  }
  return 0;
}

size_t span(const char *text, const char *set, bool inside) {
  size_t length = 0;
  while (text[length] && (strchr(set, text[length]) != nullptr) == inside)
    ++length;
  return length;
}

} // namespace

// The back ends expand these three builtins into loops, and never into calls.
void *memcpy(void *to, const void *from, size_t size) { return __builtin_memcpy(to, from, size); }
void *memmove(void *to, const void *from, size_t size) { return __builtin_memmove(to, from, size); }
void *memset(void *to, int value, size_t size) { return __builtin_memset(to, value, size); }

int memcmp(const void *left, const void *right, size_t size) {
  for (size_t index = 0; index < size; ++index)
    if (const int difference = bytes(left)[index] - bytes(right)[index])
      return difference;
  return 0;
}

void *memchr(const void *data, int value, size_t size) {
  for (size_t index = 0; index < size; ++index)
    if (bytes(data)[index] == static_cast<unsigned char>(value))
      return const_cast<unsigned char *>(bytes(data) + index);
  return nullptr;
}

size_t strnlen(const char *text, size_t limit) {
  size_t length = 0;
  while (length < limit && text[length])
    ++length;
  return length;
}

size_t strlen(const char *text) {
  const char *end = text;
  while (*end)
    ++end;
  return end - text;
}

int strncmp(const char *left, const char *right, size_t limit) {
  return compare(left, right, limit, [](int character) { return character; });
}

int strncasecmp(const char *left, const char *right, size_t limit) {
  return compare(left, right, limit, tolower);
}

int strcmp(const char *left, const char *right) { return strncmp(left, right, ~size_t{0}); }
int strcasecmp(const char *left, const char *right) { return strncasecmp(left, right, ~size_t{0}); }
int strcoll(const char *left, const char *right) { return strcmp(left, right); }

char *strcpy(char *to, const char *from) {
  return static_cast<char *>(memcpy(to, from, strlen(from) + 1));
}

char *strncpy(char *to, const char *from, size_t size) {
  const size_t length = strnlen(from, size);
  memcpy(to, from, length);
  memset(to + length, 0, size - length);
  return to;
}

char *strncat(char *to, const char *from, size_t limit) {
  char *end = to + strlen(to);
  const size_t length = strnlen(from, limit);
  memcpy(end, from, length);
  end[length] = '\0';
  return to;
}

char *strcat(char *to, const char *from) { return strncat(to, from, ~size_t{0}); }

size_t strxfrm(char *to, const char *from, size_t size) {
  const size_t length = strlen(from);
  if (length < size)
    memcpy(to, from, length + 1);
  return length;
}

char *strchr(const char *text, int character) {
  for (; *text != static_cast<char>(character); ++text)
    if (*text == '\0')
      return nullptr;
  return const_cast<char *>(text);
}

char *strrchr(const char *text, int character) {
  for (size_t index = strlen(text) + 1; index-- > 0;)
    if (text[index] == static_cast<char>(character))
      return const_cast<char *>(text + index);
  return nullptr;
}

char *strstr(const char *text, const char *part) {
  const size_t length = strlen(part);
  for (; strncmp(text, part, length) != 0; ++text)
    if (*text == '\0')
      return nullptr;
  return const_cast<char *>(text);
}

size_t strspn(const char *text, const char *set) { return span(text, set, true); }
size_t strcspn(const char *text, const char *set) { return span(text, set, false); }

char *strpbrk(const char *text, const char *set) {
  text += strcspn(text, set);
  return *text ? const_cast<char *>(text) : nullptr;
}

char *strtok_r(char *text, const char *separators, char **rest) {
  text = text ? text : *rest;
  text += strspn(text, separators);
  *rest = text + strcspn(text, separators);
  if (*text == '\0')
    return nullptr;
  if (**rest != '\0')
    *(*rest)++ = '\0';
  return text;
}

char *strtok(char *text, const char *separators) {
  static char *rest;
  return strtok_r(text, separators, &rest);
}
