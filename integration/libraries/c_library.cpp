// Prints what the C library's functions give, for comparison with the host's. It is built with
// -fno-builtin, so that the library answers and not the compiler.
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

namespace {

int sign(int value) { return (value > 0) - (value < 0); }
long offset(const void *found, const char *text) {
  return found ? static_cast<const char *>(found) - text : -1;
}

void strings() {
  const char *text = "the quick brown fox";
  printf("find %ld %ld %ld %ld %ld %ld %ld %ld\n", offset(strchr(text, 'o'), text),
         offset(strrchr(text, 'o'), text), offset(strchr(text, 0), text),
         offset(strstr(text, "own"), text), offset(strstr(text, ""), text),
         offset(strstr(text, "foxy"), text), offset(strpbrk(text, "xk"), text),
         offset(memchr(text, 'x', 18), text));
  printf("span %zu %zu %zu %zu\n", strspn(text, "eht "), strcspn(text, "wz"), strnlen(text, 4),
         strnlen(text, 99));
  printf("order %d %d %d %d %d %d %d\n", sign(strcmp("a", "ab")), sign(strcmp("\xff", "a")),
         sign(strncmp("abc", "abd", 2)), sign(memcmp("a\0b", "a\0c", 3)),
         sign(strcasecmp("FoX", "fox")), sign(strncasecmp("Ab", "aC", 2)), sign(strcoll("b", "a")));

  char buffer[32];
  memset(buffer, '#', sizeof buffer);
  strncpy(buffer, "ab", 4);
  printf("padded %d %d %c\n", buffer[2], buffer[3], buffer[4]);
  // NOLINTNEXTLINE(bugprone-not-null-terminated-result)
  strncat(strcat(strcpy(buffer, "one,"), ",two;"), "three!", 5);
  memmove(buffer + 2, buffer, 6);
  memmove(buffer, buffer + 1, 4);
  puts(buffer);
  char *copy = strdup(" a,,bc ,d,");
  for (const char *word = strtok(copy, ", "); word; word = strtok(nullptr, ", "))
    printf("token [%s]\n", word);
  free(copy);
  copy = strndup(text, 5);
  printf("[%s] %s\n", copy, strerror(ERANGE));
  free(copy);
}

void characters() {
  int (*const classes[])(int) = {isalnum, isalpha, isblank, iscntrl, isdigit, isgraph,
                                 islower, isprint, ispunct, isspace, isupper, isxdigit};
  for (const auto test : classes) {
    char row[258] = {};
    for (int character = EOF; character <= UCHAR_MAX; ++character)
      row[character + 1] = test(character) ? '1' : '0';
    puts(row);
  }
  unsigned mixed = 0;
  for (int character = EOF; character <= UCHAR_MAX; ++character)
    mixed = mixed * 31 + tolower(character) * 7 + toupper(character);
  printf("case %u\n", mixed);
}

void integers_from_text() {
  const char *const texts[] = {"0",
                               "  +17x",
                               "-0x1F",
                               "0x",
                               "0777",
                               "09",
                               "z",
                               "",
                               "-",
                               "9223372036854775807",
                               "9223372036854775808",
                               "-9223372036854775808",
                               "-9223372036854775809",
                               "18446744073709551615",
                               "18446744073709551616",
                               "-1",
                               "184467440737095516160"};
  const int bases[] = {0, 2, 10, 16, 36};
  for (const char *text : texts) {
    for (const int base : bases) {
      char *end = nullptr;
      errno = 0;
      const long number = strtol(text, &end, base);
      const int error = errno;
      errno = 0;
      const unsigned long long bits = strtoull(text, nullptr, base);
      printf("[%s] %d: %ld %d %ld, %llu %d\n", text, base, number, error, end - text, bits, errno);
    }
  }
  printf("%d %ld %lld %" PRIdMAX "\n", atoi(" -12a"), atol("1234567890123"), atoll("x"),
         strtoimax("-z", nullptr, 36));
}

void reals_from_text() {
  const char *const texts[] = {"0",
                               "-0.0",
                               ".5",
                               "5.",
                               ".",
                               "1e",
                               "1e+",
                               " 1.5e3x",
                               "0.1",
                               "123456789012345678901234567890",
                               "9007199254740993",
                               "9007199254740993.000000000000000000001",
                               "16777217",
                               "1.00000005960464477539062501",
                               "1e23",
                               "1.7976931348623158e308",
                               "1.7976931348623159e308",
                               "2.2250738585072011e-308",
                               "4.9e-324",
                               "2.4703282292062327e-324",
                               "2.4703282292062328e-324",
                               "1e-46",
                               "3.4028236e38",
                               "1e999999999999",
                               "0e999",
                               "0.000000000000000000000000000001e30",
                               "0x1.8p1",
                               "0x.1",
                               "0x",
                               "0x1p-1074",
                               "0x1.8p-1074",
                               "0x1.fffffffffffff8p1023",
                               "0x1.00000000000008000001p0",
                               "inf",
                               "-INFINITY",
                               "infin",
                               "nan",
                               "nan(",
                               "NAN()x"};
  for (const char *text : texts) {
    char *end = nullptr;
    errno = 0;
    const double wide = strtod(text, &end);
    const int error = errno;
    errno = 0;
    const float narrow = strtof(text, nullptr);
    printf("[%s] %a %d %ld, %a %d\n", text, wide, error, end - text, narrow, errno);
  }
}

template <class... Arguments> void show(const char *format, Arguments... arguments) {
  char text[400];
  const int size = snprintf(text, sizeof text, format, arguments...);
  printf("%s -> [%s] %d\n", format, text, size);
}

void formatting() {
  const char *const for_int[] = {"%d",  "%+5i",  "%-5d|", "% 05d",  "%.0d", "%8.3d", "%08.3u",
                                 "%#o", "%#.0o", "%#x",   "%#010X", "%hhd", "%hhu",  "%hd"};
  const int ints[] = {0, 7, -300, INT_MIN};
  for (const char *format : for_int)
    for (const int value : ints)
      show(format, value);
  show("%ld %llu %zx %td %jd", LONG_MIN, ULLONG_MAX, ~size_t{0}, ptrdiff_t{-1}, intmax_t{5});
  printf("%" PRIx64 " %" PRId8 " %" PRIuPTR "\n", uint64_t{1} << 40, int8_t{-3}, uintptr_t{9});
  show("%*d|%*d|%.*f|%.*f", 4, 1, -4, 2, 1, 0.25, -1, 0.25);
  show("%5s|%-5s|%.2s|%c|%3c|%%", "ab", "ab", "abc", 'x', 'y');
  show("%p %p %8p", nullptr, reinterpret_cast<void *>(0xabc), reinterpret_cast<void *>(1));

  const char *const for_real[] = {"%f",    "%.0f", "%#.0f", "%+012.3f", "%e",     "%.0E",
                                  "%.20e", "%g",   "%.0g",  "%#.3g",    "%-12G|", "%.17g",
                                  "%a",    "%.1a", "%#.0A", "%020.15a"};
  const double reals[] = {0.0,
                          -0.5,
                          1.5,
                          2.5,
                          0.1,
                          9.9999995,
                          1e-5,
                          0.0001,
                          999999.5,
                          1e21,
                          5e-324,
                          -__builtin_inf(),
                          __builtin_nan("")};
  for (const char *format : for_real)
    for (const double value : reals)
      show(format, value);
  show("%f", 1.7976931348623157e308);
  show("%.340f", 5e-324);

  char small[4] = "xyz";
  printf("cut %d", snprintf(small, 0, "%d", 12345));
  printf(" %s %d", small, snprintf(nullptr, 0, "%s", "four"));
  printf(" %d", snprintf(small, sizeof small, "%d", 12345));
  printf(" %s\n", small);
}

uint64_t next_random(uint64_t &state) {
  state = state * 6364136223846793005 + 1442695040888963407;
  return state ^ state >> 29;
}

/// Random bits, printed to a random precision and read back.
void round_trips(int count) {
  uint64_t state = 1;
  for (int index = 0; index < count; ++index) {
    const uint64_t bits = next_random(state);
    const double value = index % 4 == 0 ? __builtin_bit_cast(double, bits)
                                        : __builtin_bit_cast(float, static_cast<uint32_t>(bits));
    if (__builtin_isnan(value))
      continue;
    char text[400];
    snprintf(text, sizeof text,
             index % 3 == 0   ? "%.*e"
             : index % 3 == 1 ? "%.*g"
                              : "%.*f",
             static_cast<int>(next_random(state) % 25), value);
    printf("%s %a %a\n", text, strtod(text, nullptr), strtof(text, nullptr));
  }
}

void sorting() {
  const auto compare = [](const void *left, const void *right) {
    return *static_cast<const short *>(left) - *static_cast<const short *>(right);
  };
  uint64_t state = 2;
  const size_t counts[] = {0, 1, 2, 41};
  for (const size_t count : counts) {
    short values[41];
    for (short &value : values)
      value = static_cast<short>(next_random(state) % 60);
    qsort(values, count, sizeof *values, compare);
    for (size_t index = 0; index < count; ++index)
      printf("%d ", values[index]);
    int found = 0;
    for (short key = -1; key <= 60; ++key)
      found += bsearch(&key, values, count, sizeof *values, compare) != nullptr;
    printf("has %d values\n", found);
  }
  printf("%d %ld %d %lld\n", abs(-3), labs(-4), div(-7, 2).quot, lldiv(-7, 2).rem);
}

void allocation() {
  auto *zeros = static_cast<char *>(calloc(300, 7));
  printf("calloc %ld\n", offset(memchr(zeros, 0, 2100), zeros) + zeros[2099]);
  strcpy(zeros, "kept");
  const size_t sizes[] = {5000, 40, 5, 100000};
  for (const size_t size : sizes)
    if (auto *moved = static_cast<char *>(realloc(zeros, size)))
      puts(zeros = moved);
  free(zeros);
  for (size_t alignment = 8; alignment <= 65536; alignment *= 8) {
    void *block = aligned_alloc(alignment, alignment);
    void *other = nullptr;
    const int error = posix_memalign(&other, alignment, 3);
    printf("aligned %d %d %d\n", block && other, error,
           (reinterpret_cast<uintptr_t>(block) | reinterpret_cast<uintptr_t>(other)) % alignment ==
               0);
    free(block);
    free(other);
  }
  void *none = nullptr;
  printf("refused %d %d %d\n", !malloc(SIZE_MAX - 8), !calloc(SIZE_MAX / 2, 3),
         posix_memalign(&none, 24, 8));
}

void files() {
  printf("missing %d\n", !fopen("no/such/file", "r"));
  FILE *file = fopen("c_library.tmp", "w+");
  printf("wrote %d", fprintf(file, "%s %d\n", "line", 1));
  char block[200];
  for (size_t index = 0; index < sizeof block; ++index)
    block[index] = static_cast<char>(index * 7);
  printf(" %zu", fwrite(block, 8, 25, file));
  printf(" %d", fputc('!', file));
  printf(" %ld\n", ftell(file));

  rewind(file);
  char line[16];
  printf("[%s]", fgets(line, 3, file));
  printf("[%s]", fgets(line, sizeof line, file));
  char again[sizeof block + 8] = {};
  printf(" %zu", fread(again, 4, sizeof again / 4, file));
  printf(" same %d, end %d", memcmp(block, again, sizeof block) == 0, feof(file) != 0);
  printf(" %d", fseek(file, -1, SEEK_END));
  printf(" %c", fgetc(file));
  printf(" %c", ungetc('?', file));
  printf(" %c", getc(file));
  printf(" %d", fgetc(file));
  printf(" %d %d", !fgets(line, sizeof line, file), ferror(file));
  clearerr(file);
  printf(" %d", feof(file));
  printf(" %d\n", fclose(file));

  printf("rename %d", rename("c_library.tmp", "c_library.moved"));
  printf(" %d", remove("c_library.tmp"));
  printf(" %d\n", remove("c_library.moved"));

  printf("stdin %c", getchar());
  while (fgets(line, sizeof line, stdin))
    printf("<%s>", line);
  printf(" %d\n", feof(stdin) != 0);
}

void clocks_and_chance() {
  timespec before, after;
  clock_gettime(CLOCK_MONOTONIC, &before);
  const clock_t ticks = clock();
  const time_t seconds = time(nullptr);
  do
    clock_gettime(CLOCK_MONOTONIC, &after);
  while (after.tv_sec == before.tv_sec && after.tv_nsec == before.tv_nsec);
  printf("time %d %d %d\n", after.tv_sec > before.tv_sec || after.tv_nsec > before.tv_nsec,
         clock() >= ticks, difftime(time(nullptr), seconds) >= 0);

  // NOLINTBEGIN(bugprone-random-generator-seed): the sequence is meant to repeat.
  srand(5);
  const int first = rand();
  const int second = rand();
  srand(5);
  // NOLINTEND(bugprone-random-generator-seed)
  printf("rand %d %d %d\n", first >= 0, first != second, rand() == first);
}

} // namespace

int main(int argc, char **argv) {
  strings();
  characters();
  integers_from_text();
  reals_from_text();
  formatting();
  round_trips(argc > 1 ? atoi(argv[1]) : 100);
  sorting();
  allocation();
  files();
  clocks_and_chance();
}
