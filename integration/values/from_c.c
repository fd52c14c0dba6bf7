// C, in a file that has a mangled name as C++ does.
#include <stdarg.h>

struct Triple {
  long first, second, third;
};
struct Padded {
  char small;
  double large;
  short last;
};
struct Padded padded = {1, 2, 3};

__attribute__((overloadable, noinline)) long spoil(struct Triple copy) {
  volatile long *first = &copy.first;
  return *first = 99;
}

long first_after_passing(void) {
  struct Triple own = {1, 2, 3};
  spoil(own);
  return own.first;
}

__attribute__((noinline)) static int sum_of_parts(int count, ...) {
  va_list list;
  va_start(list, count);
  int sum = 0;
  while (count-- > 0) {
    sum += va_arg(list, int);
    const struct Padded next = va_arg(list, struct Padded);
    sum += next.small + (int)next.large + next.last;
  }
  va_end(list);
  return sum;
}

int sum_of_padded_structs(void) {
  struct Padded own = {10, 20, 30};
  return sum_of_parts(2, 100, padded, 1000, own);
}
