// The environment, searching and sorting, integer arithmetic and `rand`.
#include "startup/lifetime.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

namespace {

using Compare = int (*)(const void *, const void *);

/// A heap sort, which needs neither recursion nor memory.
struct Sorter {
  char *base;
  size_t size;
  Compare compare;

  char *at(size_t index) const { return base + index * size; }

  void swap(size_t first, size_t second) const {
    for (size_t byte = 0; byte < size; ++byte) {
      const char kept = at(first)[byte];
      at(first)[byte] = at(second)[byte];
      at(second)[byte] = kept;
    }
  }

  void sift_down(size_t parent, size_t count) const {
    for (size_t child = 2 * parent + 1; child < count; parent = child, child = 2 * parent + 1) {
      if (child + 1 < count && compare(at(child), at(child + 1)) < 0)
        ++child;
      if (compare(at(parent), at(child)) >= 0)
        return;
      swap(parent, child);
    }
  }
};

uint64_t random_state = 1;

} // namespace

char *getenv(const char *name) {
  const size_t length = strlen(name);
  for (char **entry = environ; entry && *entry; ++entry)
    if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
      return *entry + length + 1;
  return nullptr;
}

void qsort(void *base, size_t count, size_t size, Compare compare) {
  const Sorter sorter{static_cast<char *>(base), size, compare};
  for (size_t parent = count / 2; parent-- > 0;)
    sorter.sift_down(parent, count);
  while (count > 1) {
    sorter.swap(0, --count);
    sorter.sift_down(0, count);
  }
}

void *bsearch(const void *key, const void *base, size_t count, size_t size, Compare compare) {
  for (size_t low = 0, high = count; low < high;) {
    const size_t middle = low + (high - low) / 2;
    const char *element = static_cast<const char *>(base) + middle * size;
    const int order = compare(key, element);
    if (order == 0)
      return const_cast<char *>(element);
    if (order < 0)
      high = middle;
    else
      low = middle + 1;
  }
  return nullptr;
}

/// SplitMix64. Its state only counts, so all threads can share one sequence through an atomic add.
int rand() {
  constexpr uint64_t k_step = 0x9e3779b97f4a7c15;
  uint64_t value = k_step + __scoped_atomic_fetch_add(&random_state, k_step, __ATOMIC_RELAXED,
                                                      __MEMORY_SCOPE_DEVICE);
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
  value = (value ^ value >> 27) * 0x94d049bb133111eb;
  return static_cast<int>(value >> 33);
}

void srand(unsigned seed) {
  __scoped_atomic_store_n(&random_state, seed, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

int abs(int value) { return value < 0 ? -value : value; }
long labs(long value) { return value < 0 ? -value : value; }
long long llabs(long long value) { return value < 0 ? -value : value; }
intmax_t imaxabs(intmax_t value) { return value < 0 ? -value : value; }
div_t div(int left, int right) { return {left / right, left % right}; }
ldiv_t ldiv(long left, long right) { return {left / right, left % right}; }
lldiv_t lldiv(long long left, long long right) { return {left / right, left % right}; }
imaxdiv_t imaxdiv(intmax_t left, intmax_t right) { return {left / right, left % right}; }
