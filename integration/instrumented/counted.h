// What counted.cpp tests. Its counts on a device must be those of a native build.
#pragma once

#include <stddef.h>

#define IS_SMALL(x) ((x) > -10 && (x) < 10)
#define CLAMPED(x) (IS_SMALL(x) ? (x) : 10)

template <class T> T largest(const T *values, size_t count) {
  T best = values[0];
  for (size_t index = 1; index < count; ++index)
    if (values[index] > best)
      best = values[index];
  return best;
}

inline int collatz_steps(unsigned number) {
  int steps = 0;
  while (number != 1) {
    // A comment is no code.
    number = number % 2 == 0 ? number / 2 : 3 * number + 1;
    if (++steps == 100 || number == 40)
      break;
  }
  return steps;
}

inline int never_used(int value) {
  // Nor is this one.
  return value > 0 ? 1 : 2;
}

struct Counter {
  int count = 0;

  int next(char kind) {
    switch (kind) {
    case 'a': count += 2; [[fallthrough]];
    case 'b': return ++count;
    case 'c': break;
    default: return -1;
    }
    do
      --count;
    while (count > 0);
    return CLAMPED(count);
  }
};
